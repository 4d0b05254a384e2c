"""The one exception for things that the user can put right."""


class InputError(ValueError):
    """A file or option cannot be used. The message is one line that names the cause."""
