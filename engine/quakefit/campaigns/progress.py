"""What a campaign shows on standard error while it runs, and leaves for `status` to read."""

import os
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from rich import progress
from rich.console import Console

from quakefit.base.files import write_bytes, write_json
from quakefit.base.names import duration_text
from quakefit.store.folder import DASHBOARD

_NOTE_INTERVAL = 2
_LOG_INTERVAL = 30  # seconds between lines, where there is no terminal to draw on


class Progress:
    def __init__(self, shown: bool, file: Path | None = None) -> None:
        self._file, self._state, self._noted = file, dict[str, Any](), 0.0
        self._console = Console(stderr=True, quiet=not shown, markup=False, highlight=False)

    def say(self, text: str) -> None:
        self._console.print(text, soft_wrap=True, emoji=False)

    def note(self, **state: Any) -> None:
        self._state, self._noted = self._state | state, time.monotonic()
        if self._file:
            write_json(self._file, self._state)

    def show_dashboard(self, lines: list[str]) -> None:
        """Its link is a secret, and a batch job's log is there for other users to read."""
        if self._file:
            write_bytes(self._file.with_name(DASHBOARD), "\n".join(lines).encode(), private=True)
        if {"SLURM_JOB_ID", "PBS_JOBID"} & os.environ.keys() and not self._console.is_terminal:
            lines = ["`quakefit status` gives the dashboard's link."] if self._file else []
        for line in lines:
            self.say(line)
        self.note()

    @contextmanager
    def bar(self, stage: str, total: int, done: int = 0) -> Iterator[Callable[[int], None]]:
        """Gives a function that advances the bar."""
        columns = (
            progress.TextColumn(f"{stage:11}"),
            progress.BarColumn(bar_width=30),
            progress.MofNCompleteColumn(),
            progress.TimeElapsedColumn(),
            progress.TimeRemainingColumn(),
            progress.TextColumn("left"),
        )
        with progress.Progress(
            *columns,
            console=self._console,
            refresh_per_second=2,
            speed_estimate_period=600,
            redirect_stdout=False,
        ) as bars:
            task = bars.add_task(stage, total=total, completed=done)
            logged = time.monotonic()
            self.note(stage=stage, done=done, total=total, per_second=None, seconds_left=None)

            def advance(count: int) -> None:
                nonlocal logged
                bars.advance(task, count)
                state = bars.tasks[0]
                if time.monotonic() - self._noted > _NOTE_INTERVAL:
                    rate, seconds = state.speed, state.time_remaining
                    self.note(done=int(state.completed), per_second=rate, seconds_left=seconds)
                if not self._console.is_terminal and time.monotonic() - logged > _LOG_INTERVAL:
                    logged, seconds = time.monotonic(), state.time_remaining
                    left = f", {duration_text(seconds)} left" if seconds else ""
                    self.say(f"{stage}: {state.completed:,.0f} of {total:,}{left}")

            yield advance
