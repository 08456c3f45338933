"""A campaign as a batch job."""

import shlex
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from quakefit.base.errors import InputError
from quakefit.base.files import write_text
from quakefit.campaigns.studies.loading import load_study
from quakefit.cluster import batch_systems
from quakefit.cluster.profiles import BatchProfile, load_profile
from quakefit.store.folder import LOGS, SUBMITTED, ResultFolder


class Submission:
    """Bad input comes to light here, and not hours later in the queue."""

    def __init__(self, job: Path, output: Path, cluster: Path, options: Mapping[str, Any]) -> None:
        if not isinstance(profile := load_profile(cluster), BatchProfile):
            raise InputError(f"{cluster}: a running scheduler has no queue. Use `quakefit run`.")
        self._profile, self._folder = profile, ResultFolder(output)
        study = load_study(job, options["seed"])
        self._folder.check_is_usable()
        self._folder.reusable(study.labels, options["discard"])
        self._script = self._folder.path.absolute() / LOGS / "driver.sh"
        words = ["run", job.absolute(), "-o", output.absolute(), "--cluster", cluster.absolute()]
        if options["seed"] is not None:
            words += ["--seed", study.job.seed]
        words += [f"--{flag.replace('_', '-')}" for flag, on in options.items() if on is True]
        self._text = batch_systems.driver_script(profile, list(map(str, words)), self._script)

    def scripts(self) -> str:
        worker = batch_systems.worker_script(self._profile, self._script.parent / ".keys")
        return f"# The driver's job\n{self._text}\n# Each job of workers\n{worker}"

    def queue(self) -> str:
        batch_systems.check_commands(self._profile)
        marker, shown = self._folder.path / SUBMITTED, shlex.quote(str(self._folder.path))
        with self._folder.held():
            with suppress(FileNotFoundError):
                earlier = marker.read_text()
                if earlier.partition(".")[0] in batch_systems.queued_jobs(self._profile):
                    raise InputError(
                        f"{self._folder.path}: job {earlier} is queued for it already."
                    )
            self._script.parent.mkdir(exist_ok=True)
            self._script.with_suffix(".rounds").unlink(missing_ok=True)
            with self._folder.written.writing(f"{LOGS}/{self._script.name}"):
                write_text(self._script, self._text)
            write_text(marker, number := batch_systems.queue_script(self._profile, self._script))
        return f"Queued job {number}. Follow it with `quakefit status {shown}`."
