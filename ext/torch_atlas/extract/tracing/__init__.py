"""Finds examples for operators, and runs decompositions and export on them."""

from torch_atlas.extract.tracing.pipeline import extract

__all__ = ["extract"]
