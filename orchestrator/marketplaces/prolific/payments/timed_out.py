"""Work that was done, and whose submission timed out.

Prolific can still pay its reward: a person can approve it, and the participant can complete it late. A bonus
in lieu would then pay twice. So that bonus only keeps the money aside, until Prolific has had its time.
"""

from collections.abc import Iterator
from datetime import UTC, datetime

from orchestrator.campaign.storage.store import Store
from orchestrator.marketplaces.prolific.api.gateway import ProlificGateway
from orchestrator.marketplaces.prolific.api.records import TIMED_OUT
from orchestrator.marketplaces.prolific.storage.submissions import StoredSubmission, Submissions

WAIT = 21 * 86_400  # seconds; as long as Prolific leaves any submission unreviewed


class TimedOutWork:
    def __init__(self, store: Store, submissions: Submissions, prolific: ProlificGateway) -> None:
        self._store, self._submissions, self._prolific = store, submissions, prolific

    def untried(self) -> list[StoredSubmission]:
        """Those with money behind them that we have yet to try approving."""
        return [entry for entry, until in self._unpaid() if until is None]

    def leave_to_a_person(self, entry: StoredSubmission) -> None:
        self._store.set(**{f"bonus after:{entry.id}": self._prolific.client.now() + WAIT})

    def waiting(self) -> set[str]:
        return {entry.id for entry, until in self._unpaid() if until is None or self._prolific.client.now() < until}

    def undecided(self) -> Iterator[str]:
        for entry, until in self._unpaid():
            if until and self._prolific.client.now() < until:
                yield (
                    f"Submission {entry.id} by {entry.worker} timed out, but deserves its reward. Approve it, or it "
                    f"is paid by bonus after {datetime.fromtimestamp(until, UTC):%Y-%m-%d}."
                )

    def _unpaid(self) -> list[tuple[StoredSubmission, float | None]]:
        due = "SELECT assignment_id FROM payments WHERE state = 'due' AND ref LIKE 'in lieu:%'"
        entries = self._submissions.where(f"assignment_id IN ({due}) AND +status = ?", TIMED_OUT)
        return [(entry, self._store.get(f"bonus after:{entry.id}")) for entry in entries]
