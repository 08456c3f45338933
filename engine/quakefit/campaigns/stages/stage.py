"""What a stage is, and what it is given to run."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar, Generic, TypeVar

from pydantic import BaseModel

from quakefit.campaigns.config.job import Job
from quakefit.campaigns.studies.study import Study
from quakefit.campaigns.workers import Workers

Outcome = dict[str, Any]  # JSON data, kept in summary.json under the stage's name
StudyT = TypeVar("StudyT", bound=Study)
SettingsT = TypeVar("SettingsT", bound=BaseModel)


@dataclass(frozen=True)
class Context:
    """What a running stage may use."""

    file: Path  # its main file
    workers: Workers
    outcomes: Mapping[str, Outcome]  # of the job's earlier stages
    key: str  # changes with any of its inputs, so it tells whether a checkpoint is still good
    retry_failed: bool = False  # of the analyses that it runs itself

    @property
    def folder(self) -> Path:
        return self.file.parent


class Stage(ABC, Generic[StudyT, SettingsT]):
    """One step after the analyses. Its files are kept until one of its inputs changes."""

    name: ClassVar[str]  # of its module, and of its table in a job
    table: ClassVar[type[BaseModel] | None] = None  # the keys of that table
    files: ClassVar[tuple[str, ...]]  # all that it may write; `run` writes the first one last
    needs: ClassVar[tuple[str, ...]] = ()  # earlier stages that it reads, if the job has them
    shared: ClassVar[tuple[str, ...]] = ("seed",)  # the keys of `study.shared` that it reads
    runs_analyses: ClassVar[bool] = False  # of its own choosing, beside the job's cases

    def settings(self, job: Job) -> SettingsT | None:
        """Its table, if the job has one."""
        return getattr(job, self.name, None)

    def requested(self, job: Job) -> bool:
        return self.settings(job) is not None

    def applies(self, study: StudyT) -> bool:
        """Whether, once requested, it has anything to do for these structures."""
        return True

    def can_run(self) -> bool:
        """If not, as without OpenSees, the others go on and it stays among those still to run."""
        return True

    def reads_cases(self, job: Job) -> bool:
        """Whether it needs the responses of every structure under every record of the job."""
        return True

    def analyses_for_each_case(self, settings: SettingsT) -> int:
        """About how many it runs for each structure and record, for an estimate of the cost."""
        return 0

    def inputs(self, study: StudyT, settings: SettingsT) -> dict[str, Any]:
        """All that its outcome depends on, beyond the stored cases, `needs` and `shared`.

        A stage that reads a file adds a hash of its content.
        """
        return {self.name: settings.model_dump(mode="json")}

    def check(self, study: StudyT, settings: SettingsT) -> None:
        """Raise, before any analysis, the InputError that would otherwise come after them."""
        return

    @abstractmethod
    def run(self, study: StudyT, settings: SettingsT, context: Context) -> Outcome:
        """Write its files."""

    def refusal(self, outcome: Outcome) -> str | None:
        """Why the campaign must stop after this outcome, if it must."""
        return None

    @abstractmethod
    def describe(self, outcome: Outcome, summary: Mapping[str, Any]) -> list[str]:
        """Its lines for the terminal. The outcome may have been stored by an earlier release."""
