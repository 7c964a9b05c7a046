"""Finds the calls of a public Python name: the typical call, and those that differ from it in one thing.

``finding`` is the way in. A sample gets names for its arguments from ``signatures`` and becomes a ``Form``, which is
written as Python. Only that text is ever run, so a page shows what was tried. ``real`` puts the calls of real models
before ours, and ``modes`` puts a module in eval mode.
"""
