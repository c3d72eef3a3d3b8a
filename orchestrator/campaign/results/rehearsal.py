"""How a campaign went on a recruiter's stand-in."""

from dataclasses import dataclass
from pathlib import Path

from orchestrator.reports.status import Status


@dataclass(frozen=True)
class Rehearsed:
    status: Status
    submissions: dict[str, int]  # by their status at the end
    no_work: int  # people who were paid, and found nothing to do
    time_on_questions: float  # as a share of the time that was paid for; gold does not count
    differences: list[str]  # that the audit found
    files: list[Path]
