"""This package reads what each runtime declares, and runs calls on it.

``registries`` and ``reading`` record a runtime's operators and its table. ``cases`` prepares the calls that every
runtime is given, and ``running`` compares each result with eager mode's.
"""
