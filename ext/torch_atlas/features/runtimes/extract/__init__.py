"""This package reads what each runtime declares, and runs calls on it.

``registries`` and ``reading`` record a runtime's operators and its table. ``overload_calls`` writes an overload's
calls, ``cases`` finds how each goes into a model, and ``running`` compares each result with eager mode's.
"""
