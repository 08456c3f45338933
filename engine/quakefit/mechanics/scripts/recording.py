"""One run of a script or a function, from its files to its commands. For child processes only."""

import math
import os
import re
import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from quakefit.base.errors import InputError
from quakefit.mechanics.model import Command, Units
from quakefit.mechanics.scripts import functions, python, tcl
from quakefit.mechanics.scripts.overlay import Overlay
from quakefit.mechanics.scripts.recorder import Recorder

TRACE = "<at {}>"  # written before each command, to find the one that ends the process


class Run(NamedTuple):
    """All that decides what is recorded."""

    folder: str  # where it runs
    script: str | None  # a file there, or else
    function: functions.Entry | None
    parameters: dict[str, Any]
    units: Units
    paths: dict[str, str]
    search: list[str]  # more folders of Python modules
    seed: int


class Recording(NamedTuple):
    commands: list[Command]
    remarks: list[str]
    floors: list[int] | None = None
    heights: list[float] | None = None
    period: float | None = None
    responses: "Responses | None" = None


@dataclass(frozen=True, repr=False)
class Responses:
    """A function's own responses. They are Python code, so a worker calls the function again.

    Attributes
    ----------
    units
        The unit of each, by its name.
    """

    units: dict[str, str]
    behaviour: str  # a hash of their code
    run: Run
    files: dict[str, bytes]
    commands: list[Command]

    def __repr__(self) -> str:
        return f"Responses({self.units}, {self.behaviour})"

    def unpack(self, scratch: str) -> None:
        """Write the model's files in an empty folder."""
        Path(scratch, "model").mkdir()
        for name, content in self.files.items():
            (path := Path(scratch, "model", name)).parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content)

    def readings(self, scratch: str) -> dict[str, Callable[[], float]]:
        """Each one's magnitude now, from the folder of `unpack`."""
        recording, returned, _ = _call(self.run._replace(folder=f"{scratch}/model"), scratch, None)
        if not _alike(recording.commands, self.commands):
            raise InputError(
                "The function built another model on this worker. It may use a file, a package or "
                "a setting that differs there. List any files in `files`."
            )
        return {name: partial(_read, reading) for name, reading in returned.readings.items()}


def record(run: Run, scratch: str, extra_files: list[Path], traced: bool = False) -> Recording:
    """The process is spent afterwards: it can change no file outside `scratch`."""
    trace = (lambda place: print(TRACE.format(place), file=sys.stderr)) if traced else None
    if run.script:
        return _source(run, scratch, trace)
    recording, returned, overlay = _call(run, scratch, trace)
    if not returned.readings:
        return recording
    modules = (getattr(module, "__file__", None) for module in list(sys.modules.values()))
    used = [*map(Path, overlay.opened), *(Path(file) for file in modules if file), *extra_files]
    files = functions.packed(Path(run.folder), used)
    behaviour = functions.behaviour(returned.readings)
    responses = Responses(returned.units, behaviour, run, files, recording.commands)
    return recording._replace(responses=responses)


def _start(run: Run, scratch: str) -> tuple[Recorder, Overlay]:
    overlay = Overlay(tempfile.mkdtemp(dir=scratch), run.paths)
    recorder = Recorder(run.units, overlay.reading, stops=bool(run.script))
    os.chdir(run.folder)
    os.environ["TMPDIR"] = overlay.scratch
    overlay.confine()
    return recorder, overlay


def _source(run: Run, scratch: str, trace: Callable[[str], None] | None) -> Recording:
    recorder, overlay = _start(run, scratch)
    script = os.path.join(run.folder, str(run.script))
    sourced, unread = [script], list[str]()
    if script.lower().endswith(".py"):
        with python.recording(recorder, overlay, run.seed, trace):
            python.run(script, run.parameters, run.search)
    else:
        sourced, unread = tcl.run(script, run.parameters, recorder, overlay, run.seed, trace)
    commands, remarks = recorder.finish()
    if not any(command[0] == "element" for command in commands):
        raise InputError(
            f"{run.script} builds no elements. If it only defines a procedure or a function, "
            "name the script that calls it."
        )
    text = "".join(Path(file).read_text("latin-1") for file in sourced if os.path.isfile(file))
    for name in run.parameters:
        if not re.search(rf"\b{re.escape(name.partition('(')[0])}\b", text):
            raise InputError(f"{name}: {run.script} has no such variable. Check its spelling.")
        if name in unread:
            remarks.append(f"The script builds its model without reading the variable {name}.")
    return Recording(commands, remarks)


def _call(
    run: Run, scratch: str, trace: Callable[[str], None] | None
) -> tuple[Recording, functions.Returned, Overlay]:
    recorder, overlay = _start(run, scratch)
    assert run.function
    with python.recording(recorder, overlay, run.seed, trace):
        returned = functions.call(run.function, run.folder, run.parameters)
        if returned.analysis:
            recorder.adopt(returned.analysis)
        commands, remarks = recorder.finish()
        for reading in returned.readings.values():
            functions.magnitude(reading)
    recording = Recording(commands, remarks, returned.floors, returned.heights, returned.period)
    return recording, returned, overlay


def _read(reading: Callable[[], Any]) -> float:
    try:
        return functions.magnitude(reading)
    except Exception as error:
        raise InputError(python.describe(error)) from None


def _alike(first: list[Command], second: list[Command]) -> bool:
    """But for rounding, which may differ from one processor to the next."""
    words = [[word for command in commands for word in command] for commands in (first, second)]
    return len(words[0]) == len(words[1]) and all(
        one == other
        or (type(one) is type(other) is float and math.isclose(one, other, rel_tol=1e-6))
        for one, other in zip(*words, strict=True)
    )
