"""This package works out what a row of an op set says, whatever format it came in.

``tables`` and ``nesting`` turn cells and nested values into rows. ``support`` then counts a row only if nothing about
it that might be a status is left unread.
"""
