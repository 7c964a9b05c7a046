"""PyTorch's decomposition tables, what default export leaves of each overload, and how to change that.

``tables`` holds what each table declares, which is read in every build. ``traces`` holds what was observed, and is
recorded: each entry is run on an overload's examples and compared with eager mode, and the calls that may differ are
exported. A project's own entries and operators are observed apart, and ``parts`` lays them over PyTorch's. ``verdicts``
and ``entries`` word the results for one overload, and ``pages`` and ``overviews`` for all.
"""
