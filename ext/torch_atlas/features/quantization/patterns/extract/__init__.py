"""This package reads the quantization stack, in the worker.

``backends`` reads the backend configs and ``registries`` the other tables. ``trial`` measures a quantized model against
its float one, and the probes of FX and PT2E both build on it.
"""
