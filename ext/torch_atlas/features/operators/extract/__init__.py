"""This package reads the dispatcher, in the worker.

``operators`` describes every overload from what torch declares. Only the default kernels are run, to find those that do
nothing but raise.
"""
