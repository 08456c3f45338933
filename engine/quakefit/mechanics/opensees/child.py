"""The program that a child process runs: one call from standard input, its result to standard
output, and then exit. No file is involved, so a full disk cannot fail a case."""

import ctypes
import os
import pickle
import signal
import sys
import threading
from collections.abc import Callable
from typing import Any, NoReturn

from quakefit.base.errors import QuakefitError

_PR_SET_PDEATHSIG = 1


def answer(call: Callable[[], Any], pipe: int) -> NoReturn:
    """Write the result of a call, or an error that is meant for users, and end the process."""
    try:
        if sys.platform == "linux":  # a thread cannot run while OpenSees hangs with the GIL
            ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)
        try:
            result = call()
        except QuakefitError as error:
            result = error
        with open(pipe, "wb") as results:
            results.write(pickle.dumps(result))
    except Exception as error:
        print(f"{type(error).__name__}: {error}", file=sys.stderr)
    finally:
        sys.stderr.flush()
        os._exit(0)


def _end_with_parent(lifeline: int) -> None:
    # The parent holds this pipe open and writes no more to it, so it closes when the parent dies.
    os.read(lifeline, 1)
    os._exit(1)


def _call() -> Any:
    function, arguments = pickle.load(sys.stdin.buffer)
    threading.Thread(target=_end_with_parent, args=[os.dup(0)], daemon=True).start()
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)  # a script that asks for input must not wait
    return function(*arguments)


if __name__ == "__main__":
    results_pipe = os.dup(1)
    os.dup2(2, 1)
    answer(_call, results_pipe)
