"""Decomposition tables, and what their entries produce."""
