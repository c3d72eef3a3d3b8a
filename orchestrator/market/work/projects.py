"""A requester's projects: whether more work will come, and who is here to do it."""

import json
from dataclasses import dataclass
from typing import Any, Literal

from orchestrator.market.storage.store import MarketStore, Row
from orchestrator.market.work.assignments import Assignments
from orchestrator.market.work.offers import Offers
from orchestrator.market.work.qualifications import Qualifications
from orchestrator.market.workers import Workers

ProjectStatus = Literal["Active", "Paused", "Closing", "Finished"]  # Closing: its last HITs are out

PRESENT_SECONDS = 15 * 60  # after a worker's last page, so a short break loses them no work
SILENT_DAYS = 3  # after which a project that has not finished is taken to be abandoned


@dataclass(frozen=True)
class Availability:
    worker: str
    present: bool
    idle: bool  # present, with nothing to do


class Projects:
    def __init__(
        self, store: MarketStore, workers: Workers, tests: Qualifications, offers: Offers, assignments: Assignments
    ) -> None:
        self._store, self._workers, self._qualifications = store, workers, tests
        self._offers, self._assignments = offers, assignments

    def set_status(self, name: str, status: ProjectStatus, requirements: str) -> None:
        """Saying the same again writes only once a day."""
        projects, entry = self._all(), [status, requirements, self._today()]
        if projects.get(name) != entry:
            self._store.set("projects", json.dumps(projects | {name: entry}))

    def outlook(self, worker: Row) -> str:
        """What a worker with no HIT can expect: a project's status, Shut (out of all that go on), or Unknown."""
        if self._workers.is_blocked(worker):
            return "Shut"
        statuses = {
            status if status == "Finished" or self._qualifications.open_to(worker, requirements) else "Shut"
            for status, requirements, day in self._all().values()
            if status == "Finished" or self._today() - day <= SILENT_DAYS
        }
        return next(
            (each for each in ("Active", "Paused", "Closing", "Shut", "Finished") if each in statuses), "Unknown"
        )

    def available(self, requirements: str) -> list[Availability]:
        """Those with a link who meet the requirements, or could earn what they lack."""
        return [
            self._availability(worker)
            for worker in self._workers.with_links()
            if not self._workers.is_blocked(worker) and self._qualifications.open_to(worker, requirements)
        ]

    def _availability(self, worker: Row) -> Availability:
        if self._assignments.held_by(worker["id"]):
            return Availability(worker["id"], present=True, idle=False)
        present = self._store.now < worker["seen_at"] + PRESENT_SECONDS
        idle = present and not any(group.within_reach for group in self._offers.groups(worker))
        return Availability(worker["id"], present, idle)

    def _all(self) -> dict[str, list[Any]]:
        return dict(json.loads(self._store.get("projects") or "{}"))

    def _today(self) -> int:
        return int(self._store.now // 86_400)
