"""Reads the quantization stack in the worker, and holds the trial that the probes of FX and PT2E build on."""
