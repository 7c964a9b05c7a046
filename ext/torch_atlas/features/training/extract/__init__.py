"""Runs backward passes in the worker."""
