"""This package reads and observes PyTorch's public names, in the worker.

``docs`` reads their docstrings. ``pipeline`` chooses each name's calls, differentiates them and exports them, and
``dynamic`` exports calls again with dynamic shapes.
"""
