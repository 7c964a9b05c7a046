"""This holds the version of torch-atlas."""

__version__ = "0.1.0"
