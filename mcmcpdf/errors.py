"""The error that users can mend themselves."""


class InputError(ValueError):
    """Bad input. The message names the file, the place and the cause; commands exit with code 2."""
