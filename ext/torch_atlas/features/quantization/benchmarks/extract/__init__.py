"""Builds the layers and times them. It imports torch."""
