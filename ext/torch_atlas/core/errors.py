"""These errors are shown to the user as one message, with no traceback."""


class AtlasError(Exception):
    """The user can put this right. The message names the cause and the cure."""


class UnknownNameError(AtlasError):
    """No backend, table, op set or operator has the name that was asked for."""


class UserImportError(AtlasError):
    """A module of the user's cannot be imported, so all that needs it would fail in the same way."""

    def __init__(self, message: str, module: str) -> None:
        super().__init__(message)
        self.module = module
