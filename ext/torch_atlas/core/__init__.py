"""The core holds the types that a feature is made of, and knows no feature.

A ``Feature`` lists its ``Part``s, which are sets of facts, and its settings, pages, directives and commands. ``Facts``
gives each part's record when it is first asked for, and pages are made from a ``Catalog`` of the facts and the indexes
over them. Shared helpers for names, lookup, files and limits live here too. Nothing here loads torch or Sphinx.
"""
