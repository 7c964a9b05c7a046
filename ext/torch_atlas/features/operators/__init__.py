"""Operators as the dispatcher declares them, and examples of their calls."""
