"""Finds calls of an overload that eager mode accepts."""
