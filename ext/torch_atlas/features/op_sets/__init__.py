"""The operators that a backend says it implements: read from its files or its Python objects."""
