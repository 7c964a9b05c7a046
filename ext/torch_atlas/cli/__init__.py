"""This package is the ``torch-atlas`` command.

``main`` builds the parser from the commands that the features declare, runs one, and turns an error into a message and
an exit status. Only ``snapshot`` is defined here, since it is about all features.
"""
