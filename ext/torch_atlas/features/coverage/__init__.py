"""Which operators a backend with an op set can run, by real export.

``exports`` finds what export leaves of each call, with the backend's table applied and its op set kept whole. An export
notes the entries that it asked for, so it serves every table that has the same ones, and only the rest are run, by
``extract``. ``analysis`` sorts the overloads by those results. ``pages`` and ``command`` show them, and ``check``
compares them with a stored result and holds the user's entries to eager mode.
"""
