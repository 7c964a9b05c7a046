"""What changed between releases of torch.

``release_facts`` reduces a torch to a ``Release``: its overloads, table entries, exports and backend configs. Those of
past releases come with the package, in ``stored``, and all were exported on the same calls. ``records`` finds the
changes between any two. ``pages``, ``comparison`` and ``timeline`` show them, and ``upgrades`` picks those that matter
to one op set.
"""
