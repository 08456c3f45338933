"""The stages that follow the analyses. Each is kept until one of its own inputs changes."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from quakefit.base.seeds import fingerprint
from quakefit.campaigns.config.job import Job
from quakefit.store.folder import STAGE_EXTRAS, STAGE_FILES, ResultFolder

Record = dict[str, Any]


class Stages:
    def __init__(self, job: Job, study_hash: str, folder: ResultFolder, outdated: bool) -> None:
        """They are all `outdated` if any case is to run."""
        self.settings, self._common = job.stages, job.common
        self._folder, self._hash = folder, study_hash
        self._done = {
            stage: record
            for stage, record in folder.provenance()["stages"].items()
            if not outdated and self._stands(stage, record)
        }

    @property
    def missing(self) -> list[str]:
        return [stage for stage in self.settings if stage not in self._done]

    def drop_outdated(self) -> None:
        """Before anything changes, so that an old formula never lies beside new responses."""
        before = self._folder.provenance()
        self._folder.note(stages=self._done, planned=list(self.settings))
        for stage in {*before["stages"], *before.get("planned", []), *self.settings} - set(
            self._done
        ):
            for name in (STAGE_FILES[stage], *STAGE_EXTRAS.get(stage, ())):
                (self._folder.path / name).unlink(missing_ok=True)

    def outcome(self, stage: str, compute: Callable[[Path], Record]) -> Record:
        """What `compute` returns, or returned in an earlier run. It writes the stage's file."""
        if stage not in self._done:
            outcome = compute(self._folder.path / STAGE_FILES[stage])
            self._done[stage] = {
                "study_hash": self._hash,
                "settings": self.settings[stage],
                "outcome": outcome,
            }
            self._folder.note(stages=self._done)
        return self._done[stage]["outcome"]

    def _stands(self, stage: str, record: Record) -> bool:
        # A stage that was only taken out of the job stands for as long as its inputs do.
        kept = {key: self._common.get(key, value) for key, value in record["settings"].items()}
        wanted = self.settings.get(stage, kept)
        return (
            record["study_hash"] == self._hash
            and fingerprint(wanted) == fingerprint(record["settings"])
            and (self._folder.path / STAGE_FILES[stage]).exists()
        )
