"""This package builds the layers and times them, in the worker.

``paths`` builds a Linear in each of the ways that are compared, and ``timing`` times each of them against eager
float32.
"""
