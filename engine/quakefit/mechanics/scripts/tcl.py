"""Runs a Tcl script in Tcl's own interpreter, with OpenSees' commands. For child processes only."""

import os
import re
import sys
from collections.abc import Callable, Iterator, Mapping
from importlib.resources import files
from itertools import takewhile
from pathlib import Path
from typing import Any

from quakefit.base.errors import InputError
from quakefit.mechanics.scripts.overlay import NO_FILE, Overlay
from quakefit.mechanics.scripts.recorder import (
    IGNORED,
    CommandError,
    Recorded,
    Recorder,
    command_names,
)

NO_TCL = (
    "Tcl scripts need Python's tkinter, which holds a Tcl interpreter. Install it with "
    "`apt install python3-tk`, `dnf install python3-tkinter`, `brew install python-tk` or "
    "`conda install tk`."
)
_NO_PACKAGE = (
    ". If it is part of tcllib, as math::statistics is, install that with `apt install tcllib` "
    "or `dnf install tcllib`. Otherwise name the package's folder in the variable TCLLIBPATH."
)
_NO_VARIABLE = ". If a driver script sets it, give it as a parameter."
# Where systems keep Tcl packages. A Python that brings its own Tcl does not look there.
_PACKAGE_FOLDERS = (
    *("/usr/share/tcltk", "/usr/lib/tcltk", "/usr/share/tcl8.6", "/usr/local/lib"),
    *("/opt/homebrew/lib", "/opt/local/lib", "/Library/Tcl", os.path.join(sys.prefix, "lib")),
)
_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?")
_OCTAL = re.compile(r"[+-]?0[0-7]+")
_INTEGER = re.compile(r"[+-]?\d{1,9}|[+-]?[12]\d{9}")
_FAILED_COMMAND = re.compile(
    r'\n    (?:while executing|invoked from within)\n"(.*?)(?:\.\.\.)?"?\n'
)
_IN_FILE = re.compile(r'\(file "(.*)" line (\d+)\)')


def run(
    script: str,
    variables: Mapping[str, Any],
    recorder: Recorder,
    overlay: Overlay,
    seed: int,
    trace: Callable[[str], None] | None,
) -> tuple[list[str], list[str]]:
    """Source a script, until it ends or the recorder has the whole model.

    Gives the files that it sourced, and the variables that it never read.
    """
    try:
        import tkinter

        tcl = tkinter.Tcl(useTk=False).tk
    except Exception:  # ImportError, or TclError where Tcl's own library is absent
        raise InputError(NO_TCL) from None
    session = _Session(tcl, recorder, overlay, trace)
    tcl.createcommand("::quakefit::python", session.answer)
    tcl.call("set", "::quakefit::commands", (*command_names(), *IGNORED, "imposedSupportMotion"))
    tcl.call("lappend", "::auto_path", *filter(os.path.isdir, _PACKAGE_FOLDERS))
    tcl.eval((files(__package__) / "prelude.tcl").read_text(encoding="utf-8"))
    tcl.eval(f"::quakefit::seed {seed % 2_147_483_646 + 1}")
    tcl.call("set", "::argv0", script)
    for name, value in variables.items():
        tcl.call("::quakefit::give", name, _for_tcl(value))
    try:
        tcl.call("source", script)
        tcl.call("exit")
    except tkinter.TclError as error:
        if not (recorder.complete or session.exited):
            raise InputError(session.explain(str(error))) from None
    return session.sourced, session.unread


class _Session:
    """Answers the requests of `prelude.tcl`."""

    def __init__(
        self, tcl: Any, recorder: Recorder, overlay: Overlay, trace: Callable[[str], None] | None
    ) -> None:
        self._tcl, self._recorder, self._overlay, self._trace = tcl, recorder, overlay, trace
        self.sourced: list[str] = []
        self.unread: list[str] = []
        self._refusal = ("", "")  # the last of OpenSees, and its place
        self.exited = False

    def answer(self, request: str, *words: Any) -> tuple[str, Any]:
        """A Tcl return code, or "stop", and the result."""
        try:
            return "ok", _for_tcl(getattr(self, f"_{request}")(*map(str, words)))
        except Recorded:
            return "stop", ""
        except (CommandError, OSError, TypeError, IndexError, ValueError) as error:
            self._refusal = str(error), self._tcl.eval("::quakefit::place")
            return "error", str(error)

    def explain(self, message: str) -> str:
        place = self._refusal[1] if message == self._refusal[0] else self._place_of_error()
        if message.startswith("can't find package"):
            message += _NO_PACKAGE
        elif message.endswith("no such variable"):
            message += _NO_VARIABLE
        elif message.lower().endswith("no such file or directory"):
            message += NO_FILE
        return f"{place}: {self._overlay.as_named(message)}"

    def _place_of_error(self) -> str:
        """Tcl gives the line of the outermost command, so look there for the one that failed."""
        stack = self._tcl.eval("set ::errorInfo")
        outer, failed = _IN_FILE.search(stack), _FAILED_COMMAND.search(stack + "\n")
        if not outer:
            return os.path.basename(self.sourced[0])
        places = [(outer[1], int(outer[2]))]
        if "(procedure " in stack[: outer.start()]:
            places = [(file, 1) for file in reversed(self.sourced)]
        for file, first in places if failed else ():
            lines = (
                Path(file).read_text(errors="replace").splitlines() if os.path.isfile(file) else []
            )
            for number, line in enumerate(lines[first - 1 :], first):
                if failed and failed[1].strip() in line and not line.lstrip().startswith("#"):
                    return f"{os.path.basename(file)}, line {number}"
        return f"{os.path.basename(outer[1])}, line {outer[2]}"

    def _opensees(self, name: str, *words: str) -> Any:
        if self._trace:
            self._trace(self._tcl.eval("::quakefit::place"))
        if name in IGNORED:
            return self._recorder.call(name)
        # With no semicolon before it, a comment is more arguments, which OpenSees passes over.
        meant = takewhile(lambda word: not word.startswith("#"), words)
        return self._recorder.call(name, *(part for word in meant for part in self._parts(word)))

    def _parts(self, word: str) -> Iterator[Any]:
        """A Tcl list stands for its items, as in `-values {0 1}` and "Lobatto 1 5"."""
        if _NUMBER.fullmatch(word):
            yield _number(word)
        elif len(word.split()) == 1 and word == word.strip():
            yield word
        else:
            for item in map(str, self._tcl.splitlist(word)):
                yield from self._parts(item) if item != word and "/" not in item else [item]

    def _source(self, path: str) -> str:
        self.sourced.append(self._overlay.reading(path))
        return self.sourced[-1]

    def _reading(self, path: str) -> str:
        return self._overlay.reading(path)

    def _writing(self, path: str, keep: str) -> str:
        return self._overlay.writing(path, keep == "1")

    def _mkdir(self, path: str) -> None:
        self._overlay.make_folder(path)

    def _delete(self, path: str) -> str | None:
        return self._overlay.delete(path)

    def _layers(self, path: str) -> list[str]:
        return self._overlay.layers(path)

    def _aside(self, *words: str) -> str:
        with self._overlay.aside(words):
            return os.getcwd()

    def _unread(self, *names: str) -> None:
        self.unread = list(names)

    def _exit(self) -> None:
        self.exited = True
        raise Recorded


def _number(word: str) -> int | float:
    if _OCTAL.fullmatch(word):  # as Tcl reads it
        return int(word, 8)
    return int(word) if _INTEGER.fullmatch(word) else float(word)


def _for_tcl(value: Any) -> Any:
    if isinstance(value, Mapping):
        value = [part for pair in value.items() for part in pair]
    if isinstance(value, list | tuple):
        return tuple(map(_for_tcl, value))
    return "" if value is None else value if isinstance(value, int | float) else str(value)
