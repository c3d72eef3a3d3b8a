"""An assignment's life: held, then given up or submitted, then approved or rejected."""

from collections.abc import Sequence

from orchestrator.market.accounts import Accounts
from orchestrator.market.refusals import TurnedAway, wrong_status
from orchestrator.market.storage.store import MarketStore, Row
from orchestrator.market.work.documents import write_answers

OVERRIDE_SECONDS = 30 * 86_400  # after its submission, for a rejection to be reversed
RESERVED_NAMES = {"assignmentId", "hitId", "turkSubmitTo", "workerId"}
GIVEN_UP = {
    "Returned": "This HIT was returned, so it can no longer be submitted.",
    "Abandoned": "The time for this HIT ran out, so it went back to the other workers.",
}


class Assignments:
    def __init__(self, store: MarketStore, accounts: Accounts) -> None:
        self._store, self._accounts = store, accounts

    def find(self, assignment_id: str) -> Row | None:
        return self._store.row("SELECT * FROM work WHERE id = ?", assignment_id)

    def held_by(self, worker: str) -> list[Row]:
        return self._store.rows("SELECT * FROM work WHERE worker = ? AND status = 'Held'", worker)

    def history(self, worker: str, limit: int) -> list[Row]:
        """The worker's latest submissions, each with the sum of its bonuses."""
        return self._store.rows(
            "SELECT *, (SELECT sum(amount) FROM payments WHERE assignment_id = work.id AND kind = 'bonus') "
            "AS bonus FROM work WHERE number IN (SELECT number FROM assignments WHERE worker = ? AND status IN "
            "('Submitted', 'Approved', 'Rejected') ORDER BY number DESC LIMIT ?) ORDER BY number DESC",
            *(worker, limit),
        )

    def start(self, hit: Row, worker: str, deadline: float | None = None) -> str:
        """The new assignment's id. It is never reused, and whoever knows it can submit the work."""
        query = "SELECT count(*) FROM assignments WHERE hit = ? AND worker = ?"
        earlier_tries = self._store.value(query, hit["number"], worker)
        assignment_id = self._store.make_id("assignment", hit["id"], worker, earlier_tries)
        self._store.insert(
            "assignments",
            id=assignment_id,
            hit=hit["number"],
            worker=worker,
            status="Held",
            accepted_at=self._store.now,
            deadline=deadline or self._store.now + hit["duration"],
        )
        return assignment_id

    def give_back(self, assignment: Row) -> None:
        if assignment["status"] == "Held":
            self._store.update("assignments", assignment, status="Returned")

    def submit(self, assignment: Row, form: Sequence[tuple[str, str]]) -> None:
        """The first submission stands. A repeat of it changes nothing, and other answers are refused."""
        if assignment["status"] in GIVEN_UP:
            raise TurnedAway(GIVEN_UP[assignment["status"]], 410)
        answers = [(name, value) for name, value in form if name not in RESERVED_NAMES]
        if assignment["status"] != "Held":
            if write_answers(answers) == assignment["answer"]:
                return
            raise TurnedAway(
                "You already submitted this HIT, perhaps in another tab. The first answers stand, "
                "and these were not saved.",
                409,
            )
        if assignment["deadline"] <= self._store.now:
            raise TurnedAway(GIVEN_UP["Abandoned"], 410)
        if not answers:
            raise TurnedAway("The form held no answer, so nothing was saved. Reload the page to try again.", 400)
        self._store.update(
            "assignments",
            assignment,
            status="Submitted",
            submitted_at=self._store.now,
            auto_approval_at=self._store.now + assignment["approval_delay"],
            answer=write_answers(answers),
        )

    def approve(self, assignment: Row, feedback: str | None, *, override: bool) -> None:
        in_time = self._store.now <= (assignment["submitted_at"] or 0) + OVERRIDE_SECONDS
        reversing = override and in_time and assignment["status"] == "Rejected"
        if not reversing:
            _require_submitted(assignment)
        self._pay(assignment, self._store.now, feedback)
        if reversing:
            self._accounts.require_funds()

    def reject(self, assignment: Row, feedback: str) -> None:
        _require_submitted(assignment)
        self._store.update("assignments", assignment, status="Rejected", reviewed_at=self._store.now, feedback=feedback)

    def approve_overdue(self) -> None:
        overdue = "SELECT * FROM work WHERE status = 'Submitted' AND auto_approval_at <= ?"
        for assignment in self._store.rows(overdue, self._store.now):
            self._pay(assignment, assignment["auto_approval_at"], None)

    def _pay(self, assignment: Row, when: float, feedback: str | None) -> None:
        self._store.update("assignments", assignment, status="Approved", reviewed_at=when, feedback=feedback)
        self._accounts.pay_reward(assignment)


def _require_submitted(assignment: Row) -> None:
    if assignment["status"] != "Submitted":
        raise wrong_status("InvalidAssignmentState", "Submitted" if assignment["submitted_at"] else "null")
