"""The child process in which torch is imported and extractors run.

``serve`` reads requests and answers each with the extractor that it names. ``loading`` fills PyTorch's registries in
one order, and ``user_code`` runs the user's modules under a time limit. Requests that share that work run in ``forks``
of one process. Within an extractor, ``isolation`` forks again, so that a crash or a hang costs one step of one task.
All that we change in torch is in ``patches``, and all that differs between its releases is in ``compat``.
"""
