"""Errors that are shown to the user as one message, with no traceback."""


class AtlasError(Exception):
    """Something that the user can put right. The message names the cause and the cure."""


class UnknownNameError(AtlasError):
    """No backend, table, op set or operator has the name that was asked for."""
