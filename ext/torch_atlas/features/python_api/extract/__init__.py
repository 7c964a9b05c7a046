"""Finds calls of each public name, runs them and exports them."""
