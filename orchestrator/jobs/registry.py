"""The kinds of job, by the name of their table in the campaign file."""

from collections.abc import Callable
from dataclasses import dataclass
from pkgutil import resolve_name
from typing import Any

from orchestrator.jobs.base import Job, JobSettings, JobTable


@dataclass(frozen=True)
class JobKind:
    """Each part is the object itself, or "module:name" so that it is loaded only when a campaign needs it."""

    settings: type[JobTable] | str
    job: Callable[..., Job] | str  # (settings, context) -> the Job
    crowd: Callable[..., object] | str  # (job, simulation settings, seed) -> the Crowd for dry runs

    def load(self, part: str) -> Any:
        value = getattr(self, part)
        return resolve_name(value) if isinstance(value, str) else value


JOBS = {
    "match": JobKind(
        "orchestrator.jobs.match.settings:MatchSettings",
        "orchestrator.jobs.match.job:MatchJob",
        "orchestrator.simulation.match:crowd",
    ),
    "label": JobKind(
        "orchestrator.jobs.label.settings:LabelSettings",
        "orchestrator.jobs.label.variables:load",
        "orchestrator.simulation.label:crowd",
    ),
    "gather": JobKind(
        "orchestrator.jobs.gather.settings:GatherSettings",
        "orchestrator.jobs.gather.job:GatherJob",
        "orchestrator.simulation.gather:crowd",
    ),
}


def register_job(table: str, settings: type[JobSettings] | str, crowd: Callable[..., object] | str) -> None:
    """Add a kind of job, which a campaign file then asks for with a table of that name."""
    JOBS[table] = JobKind(settings, lambda own, context: own.load(context), crowd)
