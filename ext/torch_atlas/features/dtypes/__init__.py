"""Shows which dtypes an operator or a Python name takes: observed on the CPU, and declared for other devices.

The worker rewrites a typical call, and a few variants, as someone whose data has another dtype would write them. It
runs each forward, backward and under autocast, and lets dtypes that fare alike share a ``DtypeResult``. What is
declared comes from OpInfo. ``strip`` turns both into marks, and ``known_errors`` leads from a message back to them.
"""
