"""Chooses calls in the worker, by trying samples in eager mode.

``choosing`` holds the rule. ``overloads``, ``python`` and ``patterns`` each know the samples of one kind of target, how
its calls are written, and what makes one of them odd.
"""
