"""Pages and blocks as plain data, and their renderers to text and HTML."""
