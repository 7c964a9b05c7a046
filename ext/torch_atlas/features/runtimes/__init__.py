"""Shows where each operator and each Python name runs, among public compilers and runtimes.

What a runtime declares is read from its own registry, and an overload's ``Standing`` follows from that and from an
export with the runtime's table. What it does is observed: each call gets a ``Deployment``, which says how it goes into
a model, and calls that are the same program share one run of the script that ``scripts`` writes around a piece of
``runners``. ``subjects`` gathers both for the pages, and ``marks`` sums up a target's calls.
"""
