"""This package runs calls in every dtype, and reads what OpInfo declares.

``overloads`` and ``python_names`` pick the calls, ``casting`` rewrites their arguments for a dtype, and ``observing``
runs them. ``declarations`` reads the dtypes that OpInfo lists for other devices.
"""
