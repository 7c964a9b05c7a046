"""Finds each part in a snapshot, the recorded data or the cache, or has the worker extract it."""
