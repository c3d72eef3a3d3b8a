"""Prolific's submissions as the store has them, and how we learn of changes without reading them all.

A submission is `watched` until it has `settled`, or `undecided` while it waits for a person.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from orchestrator.campaign.storage.store import Store
from orchestrator.marketplaces.prolific.api.gateway import ProlificGateway
from orchestrator.marketplaces.prolific.api.records import (
    APPROVED,
    AWAITING_REVIEW,
    GONE,
    REJECTED,
    RETURNED,
    Submission,
)
from orchestrator.marketplaces.prolific.storage.studies import Study

Work = Literal["answers", "no work", "nothing"]

VANISHED = "VANISHED"  # our own status for one that Prolific no longer knows, such as a lapsed reservation
PLACE_REOPENED = {*GONE, VANISHED}


@dataclass(frozen=True)
class StoredSubmission:
    id: str
    study: int
    worker: str
    status: str  # Prolific's
    stage: Literal["watched", "undecided", "settled"]
    work: Work | None  # what came of the visit to our market; None while they are at work
    assignment_id: str  # what the ledger knows it by: the submission's own id, unless it has answers
    asked_to_return: bool


class Submissions:
    def __init__(self, store: Store, prolific: ProlificGateway) -> None:
        self._store, self._prolific = store, prolific

    def where(self, condition: str, *params: object) -> list[StoredSubmission]:
        return [
            StoredSubmission(*row) for row in self._store.run(f"SELECT * FROM submissions WHERE {condition}", *params)
        ]

    def unsettled(self, study: Study) -> list[StoredSubmission]:
        return self.where("study = ? AND stage IN ('watched', 'undecided')", study.number)

    def of_assignment(self, assignment_id: str) -> StoredSubmission | None:
        return next(iter(self.where("assignment_id = ?", assignment_id)), None)

    def update(self, entry: StoredSubmission, **columns: object) -> StoredSubmission:
        self._store.update("submissions", "id", entry.id, columns)
        return self.where("id = ?", entry.id)[0]

    def refresh(self, study: Study) -> None:
        """Read the list, newest first, as far as the oldest that is watched or until the counts agree.

        The counts catch what is further back, such as an old submission that a person has approved. One that
        is undecided may stay so for weeks, and is fetched by itself.
        """
        unseen = {entry.id: entry for entry in self.unsettled(study)}
        counts, pages = self._prolific.counts(study.id), self._prolific.submissions(study.id)
        while any(entry.stage == "watched" for entry in unseen.values()) or self._behind(study, counts):
            if not (page := next(pages, None)):
                break
            self.record(study, page)
            for submission in page:
                unseen.pop(submission.id, None)
        for entry in unseen.values():
            gone = Submission(id=entry.id, status=VANISHED, participant=entry.worker)
            self.record(study, [self._prolific.submission(entry.id) or gone])

    def record(self, study: Study, submissions: Sequence[Submission]) -> None:
        """A change of status puts a submission back under watch."""
        if departures := self._departures(submissions):
            note = f"departures:{study.number}"
            self._store.set(**{note: self._store.get(note, {}) | departures})
        self._store.run_many(
            "INSERT INTO submissions VALUES (?1, ?2, ?3, ?4, 'watched', NULL, ?1, ?5) ON CONFLICT DO UPDATE "
            "SET status = ?4, stage = 'watched' WHERE status != ?4",
            [
                (each.id, study.number, each.participant, each.status, bool(each.return_requested))
                for each in submissions
            ],
        )

    def take_departures(self, study: Study) -> dict[str, bool]:
        """Those who have given up a place since this was last asked, and whether each had been handed in."""
        if departures := self._store.get(note := f"departures:{study.number}", {}):
            self._store.set(**{note: {}})
        return dict(departures)

    def counts(self, study: Study) -> Counter[str]:
        query = "SELECT status, count(*) FROM submissions WHERE study = ? GROUP BY 1"
        return Counter(dict(self._store.run(query, study.number)))

    def _departures(self, submissions: Sequence[Submission]) -> dict[str, bool]:
        """One that had timed out can have been completed late, and returned, since we last looked."""
        known = "SELECT status FROM submissions WHERE id = ?"
        return {
            each.id: bool(each.completed_at) or each.status == REJECTED or before == AWAITING_REVIEW
            for each in submissions
            if each.status in GONE and (before := self._store.one(known, each.id)) != each.status
        }

    def _behind(self, study: Study, counts: dict[str, int]) -> bool:
        ours = self.counts(study)
        charged = sum(counts.get(status, 0) - ours[status] for status in (APPROVED, AWAITING_REVIEW))
        withdrawn = any(counts.get(status, 0) > ours[status] for status in (RETURNED, REJECTED))
        return bool(charged or withdrawn or counts.get("TOTAL") != ours.total() - ours[VANISHED])
