"""Exports users' models, in the worker."""
