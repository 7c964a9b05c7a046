"""Starts the child process that reads torch, and caches what it returns."""
