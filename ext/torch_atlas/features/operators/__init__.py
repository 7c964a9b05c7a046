"""This feature reads the operators as the dispatcher declares them, and every other feature builds on it.

``records`` holds each overload's schema, tags and kernels, and ``index`` finds one by any spelling. ``slots`` are the
places where other features add to an operator's page, which ``site.operator_pages`` puts together.
"""
