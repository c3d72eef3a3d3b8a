"""Budgeted crowdsourcing campaigns: match records, label text and gather entities."""

from importlib import import_module
from typing import TYPE_CHECKING

from orchestrator.errors import Busy, InputError, OrchestratorError, TryAgain

if TYPE_CHECKING:
    from orchestrator.campaign.api import Campaign, init
    from orchestrator.jobs.aggregate import aggregate
    from orchestrator.jobs.registry import register_job
    from orchestrator.reports.status import Status

__all__ = [
    "Busy",
    "Campaign",
    "InputError",
    "OrchestratorError",
    "Status",
    "TryAgain",
    "aggregate",
    "init",
    "register_job",
]

_HOMES = {
    "Campaign": "campaign.api",
    "Status": "reports.status",
    "aggregate": "jobs.aggregate",
    "init": "campaign.api",
    "register_job": "jobs.registry",
}


def __getattr__(name: str) -> object:
    """Names are imported on first use, so that `--help` and an idle tick start quickly."""
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
