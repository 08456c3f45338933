"""The `quakefit` command. Commands import what they need when they run, so `--help` is instant."""

import _thread
import atexit
import gc
import os
import re
import signal
import sys
import threading
from contextlib import suppress
from typing import Any

import click

from quakefit.base.errors import InputError, QuakefitError
from quakefit.cli.campaign import demo, init, run
from quakefit.cli.clus import clus
from quakefit.cli.cluster import doctor, repeat, submit
from quakefit.cli.curves import curves
from quakefit.cli.formulas import formula, rank
from quakefit.cli.measures import measures
from quakefit.cli.models import predict, show
from quakefit.cli.results import export, report, status
from quakefit.cli.structures import check, design, pushover

_OUT_OF_MEMORY = re.compile("failed to map segment|can't start new thread|Cannot allocate memory")


class _Commands(click.Group):
    """Ends with a line, and no traceback, on whatever is not a fault in quakefit."""

    def invoke(self, ctx: click.Context) -> Any:
        # Before NumPy loads: its idle threads would spin, and no matrix here is large.
        os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
        atexit.register(gc.freeze)  # a last collection of every library's objects is wasted time
        interrupted = _watch_for_interrupts(ctx)
        try:
            return super().invoke(ctx)
        except BrokenPipeError:  # as under `head`; click ends quietly
            raise
        except (KeyboardInterrupt, Exception) as error:
            # Inside an import or a compiled kernel, an interrupt turns into some other error.
            if isinstance(error, KeyboardInterrupt) or interrupted.is_set():
                message, code = "\nStopped.", 130
            elif isinstance(error, MemoryError) or _OUT_OF_MEMORY.search(str(error)):
                message = (
                    "Error: out of memory. Use fewer workers or less data, or get more memory."
                )
                code = 1
            elif isinstance(error, QuakefitError | OSError):
                message, code = f"Error: {error}", 2 if isinstance(error, InputError) else 1
            else:
                raise
        click.echo(message, err=True)
        ctx.exit(code)


def _watch_for_interrupts(ctx: click.Context) -> threading.Event:
    """A batch system stops a job by SIGTERM, which must leave no worker behind, like Ctrl-C."""
    interrupted, report = threading.Event(), sys.unraisablehook

    def interrupt(*_: object) -> None:
        interrupted.set()
        raise KeyboardInterrupt

    def repeat_if_lost(lost: Any) -> None:
        """Python drops an interrupt that comes in a callback, as the compiler makes many."""
        if not isinstance(lost.exc_value, KeyboardInterrupt):
            return report(lost)
        with suppress(RuntimeError):  # no thread starts once the program is ending
            threading.Timer(0.05, _thread.interrupt_main).start()

    if threading.current_thread() is threading.main_thread():
        signal.signal(signal.SIGTERM, interrupt)
        if signal.getsignal(signal.SIGINT) is not signal.SIG_IGN:  # as it is in the background
            signal.signal(signal.SIGINT, interrupt)
        sys.unraisablehook = repeat_if_lost
        ctx.call_on_close(lambda: setattr(sys, "unraisablehook", report))
    return interrupted


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="quakefit")
def main() -> None:
    """Run thousands of nonlinear seismic analyses, and fit readable models to the results."""


for commands in (
    (demo, init, design, check, pushover, run, submit, status, repeat, report, export, doctor),
    (measures, rank, formula, predict, show, curves, clus),
):
    for command in commands:
        main.add_command(command)
