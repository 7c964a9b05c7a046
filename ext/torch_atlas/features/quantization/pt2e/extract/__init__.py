"""This package runs the PT2E quantizers, in the worker.

``probing`` goes through every cell of one quantizer. ``trial`` executes a cell's script stage by stage, and ``graphs``
reads from the converted graph what the quantizer did.
"""
