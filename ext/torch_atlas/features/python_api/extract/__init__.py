"""Reads the docstring of each public name, and exports and differentiates its calls."""
