"""Every command uses this package to get its facts and to write its results.

``reader`` opens a snapshot or the installed torch, as the flags say. ``output`` writes results to standard output and
all else to standard error, and spells out any character that a terminal would obey.
"""
