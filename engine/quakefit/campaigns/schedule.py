"""Which of a job's stages must run, and which stand from an earlier run."""

from importlib import metadata
from typing import Any

from quakefit.base.errors import QuakefitError
from quakefit.base.seeds import fingerprint
from quakefit.campaigns.stages import STAGES, stage_named
from quakefit.campaigns.stages.stage import Context, Outcome
from quakefit.campaigns.studies.study import Study
from quakefit.campaigns.workers import Workers
from quakefit.store.folder import ResultFolder


class Schedule:
    def __init__(
        self, study: Study, folder: ResultFolder, outdated: bool, retry_failed: bool = False
    ) -> None:
        """Every stage is `outdated` if any case is to run."""
        self._retry_failed, records = retry_failed, folder.provenance()["stages"]
        if retry_failed:
            hunts = (stage.name for stage in study.job.stages if stage.runs_analyses)
            outdated |= any(records[n]["outcome"].get("failed") for n in hunts if n in records)
        self._study, self._folder = study, folder
        self.stages = [stage for stage in study.job.stages if stage.applies(study)]
        self._inputs: dict[str, dict[str, Any]] = {}
        for stage in self.stages:
            inputs: dict[str, Any] = {"release": metadata.version("quakefit")}
            for need in stage.needs:
                inputs |= self._inputs.get(need, {need: None})
            inputs |= {key: study.shared[key] for key in stage.shared}
            self._inputs[stage.name] = inputs | stage.inputs(study, stage.settings(study.job))
        self._done = {
            name: record
            for name, record in records.items()
            if name in STAGES and not outdated and self._stands(name, record)
        }

    @property
    def missing(self) -> list[str]:
        return [name for name in self._inputs if name not in self._done]

    @property
    def files_to_write(self) -> list[str]:
        return [file for name in self.missing for file in stage_named(name).files]

    @property
    def analyses_for_each_case(self) -> int:
        """Those that the missing stages run themselves."""
        stages, job = map(stage_named, self.missing), self._study.job
        return sum(stage.analyses_for_each_case(stage.settings(job)) for stage in stages)

    def drop_outdated(self) -> None:
        """Before anything changes, so that an old formula never lies beside new responses."""
        before = self._folder.provenance()
        self._folder.note(stages=self._done, planned=list(self._inputs))
        begun = {*before["stages"], *before.get("planned", []), *self._inputs}
        for name in begun.intersection(STAGES).difference(self._done):
            self._folder.written.remove(stage_named(name).files)

    def run(self, workers: Workers) -> None:
        study, outcomes = self._study, dict[str, Outcome]()
        for stage in self.stages:
            if stage.name not in self._done:
                if not stage.can_run():
                    continue
                inputs, file = self._inputs[stage.name], self._folder.path / stage.files[0]
                key = fingerprint(study.hash, inputs)
                context = Context(file, workers, outcomes, key, self._retry_failed)
                with self._folder.written.writing(*stage.files):
                    outcome = stage.run(study, stage.settings(study.job), context)
                self._done[stage.name] = {
                    "study_hash": study.hash,
                    "settings": inputs,
                    "file": file.name,
                    "outcome": outcome,
                }
                self._folder.note(stages=self._done)
            outcomes[stage.name] = self._done[stage.name]["outcome"]
            if refusal := stage.refusal(outcomes[stage.name]):
                raise QuakefitError(refusal)

    def keep_text(self, summary: dict[str, Any]) -> None:
        """Store each stage's lines, so that `status` need not load its libraries."""
        for name, record in self._done.items():
            record["text"] = stage_named(name).describe(record["outcome"], summary)
        self._folder.note(stages=self._done)

    def _stands(self, name: str, record: dict[str, Any]) -> bool:
        # A stage that was only taken out of the job stands for as long as its inputs do.
        kept = {key: self._study.shared.get(key, was) for key, was in record["settings"].items()}
        return (
            record["study_hash"] == self._study.hash
            and fingerprint(self._inputs.get(name, kept)) == fingerprint(record["settings"])
            and (self._folder.path / stage_named(name).files[0]).exists()
        )
