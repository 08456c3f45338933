"""Where an estimator's parallel work goes."""

import sys
from contextlib import AbstractContextManager, nullcontext, suppress
from typing import Any

from quakefit.base.executor import Executor


def executor_for(client: Any, stage: str) -> AbstractContextManager[Executor | None]:
    """One on `client`, or else on Dask's default client, if the program has made one."""
    if client is None and "distributed" in sys.modules:
        from distributed import default_client, get_worker

        try:
            get_worker()  # in a task, waiting for other tasks could leave no worker to run them
        except ValueError:
            with suppress(ValueError):
                client = default_client()
    if client is None:
        return nullcontext()
    from quakefit.cluster.executor import DaskExecutor

    return DaskExecutor(client, stage)
