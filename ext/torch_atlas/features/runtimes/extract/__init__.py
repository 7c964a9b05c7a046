"""Reads the registries of runtimes, exports with their tables, prepares calls for them and runs those."""
