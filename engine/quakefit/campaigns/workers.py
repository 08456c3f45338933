"""The workers of a campaign, started only when a stage has something for them."""

import os
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from quakefit.base.errors import InputError
from quakefit.campaigns.progress import Progress
from quakefit.cluster.profiles import BatchProfile, SchedulerProfile, load_profile

if TYPE_CHECKING:
    from distributed import Client

    from quakefit.cluster.executor import DaskExecutor


class Workers(ExitStack):
    """A caller's client is used as it is, and is left open."""

    def __init__(
        self,
        progress: Progress,
        client: "Client | None" = None,
        workers: int | None = None,
        scheduler: str | None = None,
        cluster: str | os.PathLike[str] | None = None,
        logs: Path = Path("quakefit-logs"),
    ) -> None:
        super().__init__()
        if sum(choice is not None for choice in (client, workers, scheduler, cluster)) > 1:
            raise InputError("Give only one of a client, workers, a scheduler and a cluster.")
        if workers is not None and workers < 1:
            raise InputError(f"There must be at least one worker, not {workers}.")
        self._given, self._count, self._logs, self.progress = client, workers, logs, progress
        self._profile = cluster and load_profile(cluster)
        if scheduler:
            self._profile = SchedulerProfile.model_construct(kind="scheduler", address=scheduler)

    @cached_property
    def client(self) -> "Client":
        from quakefit.cluster.dashboard import dashboard_lines

        client = self._given or self.enter_context(self._started())
        self.progress.show_dashboard(dashboard_lines(client))
        return client

    def _started(self) -> AbstractContextManager["Client"]:
        from quakefit.cluster.clients import local_client, scheduler_client

        if isinstance(self._profile, BatchProfile):
            from quakefit.cluster.batch import batch_client

            return batch_client(self._profile, self._logs, self.progress.say)
        return scheduler_client(self._profile) if self._profile else local_client(self._count)

    @contextmanager
    def stage(
        self, name: str, total: int, done: int = 0, count_tasks: bool = False
    ) -> Iterator[tuple["DaskExecutor", Callable[[int], None]]]:
        """An executor and a progress bar, which `count_tasks` advances as each task ends."""
        from quakefit.cluster.executor import DaskExecutor

        client = self.client
        with (
            self.progress.bar(name, total, done) as advance,
            DaskExecutor(client, name, (lambda: advance(1)) if count_tasks else None) as executor,
        ):
            yield executor, advance
