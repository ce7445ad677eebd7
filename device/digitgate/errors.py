"""The one kind of error that reaches people as a message, never as a traceback."""


class DigitgateError(Exception):
    """Its text says what happened, to what, and what to do next."""
