"""Runs probes in the worker. ``notebook`` is the way in; the other modules are what several probes do alike."""
