"""A dashboard that opens only for the holder of its link.

Every user of a node can connect to its loopback ports, and Dask's HTTP servers have no login. So
the scheduler answers only under a secret path, and workers serve no HTTP at all. This is the one
module that reaches into Dask's servers.
"""

import os
import secrets
import socket
from functools import partial
from typing import Any

from distributed import Client, LocalCluster
from distributed.scheduler import DEFAULT_EXTENSIONS
from tornado import httputil, routing, web

LOOPBACK = "127.0.0.1"
_EXTENSION = "quakefit-dashboard"


class _Gate(routing.Router):
    """Stands between a scheduler's HTTP server and all its routes, websockets included."""

    def __init__(self, token: str, scheduler: Any) -> None:
        self.token, server = token, scheduler.http_server
        self._routes, self._none = server.request_callback, web.Application(log_function=id)
        self.port, server.request_callback = server.port, self

    def find_handler(self, request: httputil.HTTPServerRequest, **options: Any) -> Any:
        given = request.path.removeprefix("/").partition("/")[0]
        is_holder = secrets.compare_digest(given.encode(), self.token.encode())
        return (self._routes if is_holder else self._none).find_handler(request, **options)


def scheduler_options() -> dict[str, Any]:
    """For a new scheduler. An extension is set up before the server takes its first request."""
    token = secrets.token_hex(16)
    return {
        # The dashboard ignores the cluster's `host`, and would listen on every interface.
        "dashboard_address": f"{LOOPBACK}:0",
        "http_prefix": f"/{token}",
        "extensions": DEFAULT_EXTENSIONS | {_EXTENSION: partial(_Gate, token)},
    }


def dask_setup(worker: Any) -> None:
    """Dask calls this in each worker that preloads this module."""
    worker.http_server.stop()


def dashboard_lines(client: Client) -> list[str]:
    """The link and, away from the user's own computer, the command that reaches it."""
    extensions = getattr(getattr(client.cluster, "scheduler", None), "extensions", None)
    if not isinstance(extensions, dict) or _EXTENSION not in extensions:  # the user's own cluster
        return [f"Dashboard: {client.dashboard_link}"] if client.dashboard_link else []
    gate = extensions[_EXTENSION]
    lines = [f"Dashboard: http://{LOOPBACK}:{gate.port}/{gate.token}/status"]
    if not isinstance(client.cluster, LocalCluster) or "SSH_CONNECTION" in os.environ:
        login = os.environ.get("SLURM_SUBMIT_HOST") or os.environ.get("PBS_O_HOST")
        jump = f"-J {login} " if login and login != socket.gethostname() else ""
        tunnel = f"ssh -L {gate.port}:{LOOPBACK}:{gate.port} {jump}{socket.gethostname()}"
        lines.append(f"From your own computer, first run: {tunnel}")
    return lines
