"""The machinery of probes, which runs in the worker.

``notebook`` runs a probe over calls and keeps its results. ``exporting`` exports many calls at once, and ``tables``
applies a decomposition table to them. ``trial`` runs a script in stages, and ``comparing`` holds its results against
eager mode's. ``backward``, ``dimensions`` and ``causes`` are the probes that several features share.
"""
