"""The stages that follow a campaign's analyses.

A stage is the object `STAGE` in the module of its name here. Its part of the report is the module
of that name in `quakefit.report`.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from quakefit.campaigns.stages.stage import Stage

RESPONSE_HISTORY, WALLS = "response history", "walls"

# In the order of running, each with the kind of study that it serves.
STAGES = {
    "ida": RESPONSE_HISTORY,
    "audit": RESPONSE_HISTORY,
    "capacity": RESPONSE_HISTORY,
    "designs": RESPONSE_HISTORY,
    "p695": RESPONSE_HISTORY,
    "fragility": RESPONSE_HISTORY,
    "risk": RESPONSE_HISTORY,
    "rank": RESPONSE_HISTORY,
    "formula": RESPONSE_HISTORY,
    "comparison": RESPONSE_HISTORY,
    "curves": WALLS,
    "experiments": WALLS,
}


def stage_named(name: str) -> "Stage[Any, Any]":
    """Loaded on first use, so that a job pays only for its own kind of study."""
    return import_module(f"{__name__}.{name}").STAGE


def stages_for(kind: str) -> "list[Stage[Any, Any]]":
    return [stage_named(name) for name, served in STAGES.items() if served == kind]
