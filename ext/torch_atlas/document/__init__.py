"""A page is plain data here, and knows nothing of torch or Sphinx.

Features build pages from the text and blocks of ``elements``, helped by ``phrases`` and ``marks``. ``html`` renders
blocks for the site and ``plain`` for the terminal. ``table_data`` gives a table's rows to its filters and downloads. A
string is always text, and each renderer escapes it.
"""
