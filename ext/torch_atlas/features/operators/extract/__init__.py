"""Reads the dispatcher, in the worker."""
