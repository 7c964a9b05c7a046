"""Reads the quantization stack, in the worker."""
