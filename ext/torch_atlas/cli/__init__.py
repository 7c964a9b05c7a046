"""The ``torch-atlas`` command."""
