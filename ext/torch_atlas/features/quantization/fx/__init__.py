"""Shows which of the patterns that a backend config declares really run under FX quantization.

``extract`` quantizes and runs a small model of each pattern: once for each declared dtype config, and once for each
mode as people write it. ``probes`` holds the results and ``outcomes`` puts one into words. The other modules make the
pages of the backends and of the patterns, the matrix of both, and the ``backend-config`` command.
"""
