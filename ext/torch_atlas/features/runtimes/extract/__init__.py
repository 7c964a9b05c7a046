"""Reads the registries of other packages, and exports with their tables."""
