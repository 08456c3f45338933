"""The signal that a model must run in OpenSees."""


class Unsupported(Exception):
    """The native solver would not follow this command exactly. The message says why."""
