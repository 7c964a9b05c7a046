"""Quantizes and runs the smallest model that holds each pattern, by executing the script that the pages print."""

from torch_atlas.extract.probing.backend import extract

__all__ = ["extract"]
