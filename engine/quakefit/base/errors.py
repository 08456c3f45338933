"""The errors that users are meant to see."""

from collections.abc import Iterator
from contextlib import contextmanager


class QuakefitError(Exception):
    """Work could not go on. The command line prints the message and exits with code 1."""


class InputError(QuakefitError, ValueError):
    """Bad input. The message names the file, the place and the remedy. The exit code is 2."""


@contextmanager
def prefixed(place: object) -> Iterator[None]:
    """Start the message of any InputError with the place that it comes from."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{place}: {error}") from None
