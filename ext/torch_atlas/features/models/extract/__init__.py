"""This package examines models, in the worker.

``examining`` gives each target a process. There ``targets`` loads the model, or ``named_models`` builds it. ``trying``
gives it to a runtime through ``attempts``; if that fails, ``narrowing`` finds the call and ``switches`` a cure.
``obstacles`` explains a failed export. ``listing`` applies a backend's table, ``calls`` reads what is left, and
``ways_out`` tries what would spare the backend a kernel.
"""
