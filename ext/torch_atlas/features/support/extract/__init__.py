"""Chooses the calls to try, and puts each through a runtime."""
