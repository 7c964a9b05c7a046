"""This package exports users' models, in the worker.

``programs`` turns a target into an exported program, and ``models`` applies a backend's table to it. ``calls`` reads
what is left, and ``ways_out`` tries what would spare the backend a kernel.
"""
