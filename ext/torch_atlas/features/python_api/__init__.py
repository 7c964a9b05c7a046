"""Shows the Python that people write: each public function, method and module, and what export makes of it.

The names and their docstrings are read from the installed torch. For each name the worker chooses a typical call and
variants of it, and observes their export and their backward. The variants that take a path of their own are kept. Each
name then gets a page, and ``callers`` turns the paths round, so that an operator's page can say who calls it.
"""
