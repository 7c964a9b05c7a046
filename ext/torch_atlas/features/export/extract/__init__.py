"""This package reads the tables, and runs examples through their entries and through export, in the worker.

``tables`` describes each entry. ``pipeline`` has ``entries`` run them, with ``recorder`` noting their operators and
``judging`` comparing their results. It then exports the examples that ``choosing`` picks.
"""
