"""Reads the tables, and runs examples through their entries and through export, in the worker."""
