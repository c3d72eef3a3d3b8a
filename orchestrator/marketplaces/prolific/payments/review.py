"""Pairs each submission with its visit to our market, and settles it or lists it for a person.

docs/reference/prolific.md has the table of pairings. The completion code plays no part, since everyone knows it.
"""

from collections.abc import Iterator, Sequence
from contextlib import suppress

from orchestrator.campaign.storage.books import Books
from orchestrator.campaign.storage.ledger import OverBudget, Payment
from orchestrator.marketplaces.mturk.gateway import MturkGateway
from orchestrator.marketplaces.prolific.api.client import Declined
from orchestrator.marketplaces.prolific.api.gateway import ProlificGateway
from orchestrator.marketplaces.prolific.api.records import (
    APPROVED,
    AT_WORK,
    AWAITING_REVIEW,
    PROCESSING,
    REJECTED,
    RETURNED,
    TIMED_OUT,
)
from orchestrator.marketplaces.prolific.arrivals.visits import VisitGateway
from orchestrator.marketplaces.prolific.payments.timed_out import TimedOutWork
from orchestrator.marketplaces.prolific.storage.studies import Studies, Study
from orchestrator.marketplaces.prolific.storage.submissions import PLACE_REOPENED, StoredSubmission, Submissions, Work

WORK: dict[str, Work] = {"Submitted": "answers", "NoWork": "no work"}
UNDER_WAY = {*AT_WORK, PROCESSING}
MOST_ONE_BY_ONE = 20  # approvals; each is confirmed at once, but Prolific asks that many go in bulk
BULK_SECONDS = 30  # a tick pays more than once, and should give a bulk approval time
RETURN_REASON = "No answers from you reached us. If you did finish the task, please message us instead."


class SubmissionReview:
    def __init__(
        self, books: Books, studies: Studies, submissions: Submissions, prolific: ProlificGateway, market: MturkGateway
    ) -> None:
        self._books, self._ledger, self._studies, self._submissions = books, books.ledger, studies, submissions
        self._prolific, self._market, self._visits = prolific, market, VisitGateway(market.client)
        self._timed_out = TimedOutWork(books.store, submissions, prolific)
        self._bulk_due_at = 0.0

    def run(self, study: Study) -> None:
        """Reopened places go first, since their money may be what a later reward needs."""
        self._submissions.refresh(study)
        self._find_strays(study)
        ended = [entry for entry in self._submissions.unsettled(study) if entry.status not in UNDER_WAY]
        ended.sort(key=lambda entry: entry.status not in PLACE_REOPENED)
        deserving = [ready for entry in ended if (ready := self._judge(study, entry))]
        self._studies.cover_debts()
        self._approve(study, deserving)
        for entry in self._timed_out.untried():
            if entry.study == study.number and not self._approve_one(study, entry):
                self._timed_out.leave_to_a_person(entry)

    def undecided(self) -> Iterator[str]:
        """What a person should decide, on Prolific's site."""
        yield from self._timed_out.undecided()
        for entry in self._submissions.where("stage = 'undecided'"):
            if entry.status == APPROVED:
                advice = "was approved, and the budget has no room for it. Raise the budget"
            elif entry.status != AWAITING_REVIEW:
                held = "its answers" if entry.work == "answers" else "no answers for it"
                advice = f"has the status {entry.status}, which we can't settle; we hold {held}"
            elif entry.work == "nothing":
                advice = "awaits review with no answers, and was asked to return. Reject it, or approve it"
            elif self._paid_by_bonus(entry):
                advice = "awaits review, but is already paid by bonus. Approving it pays a second time"
            else:
                advice = "deserves its reward, and Prolific refuses our approval. Approve it"
            yield f"Submission {entry.id} by {entry.worker} {advice}."

    def _judge(self, study: Study, entry: StoredSubmission) -> StoredSubmission | None:
        """Returns the submission if it should be approved."""
        entry = entry if entry.work else self._end_visit(study, entry)
        reward = self._reward(entry)
        if entry.work == "answers" and not reward and self._books.hits.in_state("open"):
            return None  # its assignment came in after this tick's collection
        if entry.status == APPROVED or entry.status in PLACE_REOPENED:
            self._settle(study, entry)
            return None
        in_lieu = self._in_lieu(entry)
        forfeited = self._paid_by_bonus(entry) if in_lieu else reward and reward.state == "void"
        deserves = entry.work != "nothing" and not forfeited
        if deserves and not (reward or in_lieu):
            self._studies.promise(study, entry.assignment_id, entry.worker)
        if deserves and entry.status == AWAITING_REVIEW:
            return entry
        if (
            entry.status == AWAITING_REVIEW
            and entry.work == "nothing"
            and not (entry.asked_to_return or self._books.store.get("ahead"))
        ):
            with suppress(Declined):  # Prolific calls this experimental; the person is told either way
                self._prolific.request_return(entry.id, RETURN_REASON)
                self._submissions.update(entry, asked_to_return=True)
        self._submissions.update(entry, stage="undecided")
        return None

    def _end_visit(self, study: Study, entry: StoredSubmission) -> StoredSubmission:
        """Free the HIT, unless it was submitted. Either way, nothing more can come of the visit."""
        visit = self._visits.release(study.id, entry.id)
        work = WORK.get(visit.status, "nothing") if visit else "nothing"
        known_as = visit.assignment_id if visit and work == "answers" else entry.id
        return self._submissions.update(entry, work=work, assignment_id=known_as)

    def _find_strays(self, study: Study) -> None:
        """Work with no submission under watch comes from one that we saw end just as its visit began."""
        watching = any(entry.work is None for entry in self._submissions.unsettled(study))
        rewards = [] if watching or study.state != "current" else self._ledger.payments("due", "owed")
        if strays := {p.assignment_id for p in rewards if not self._submissions.of_assignment(p.assignment_id)}:
            for visit in self._visits.all(study.id):
                for entry in self._submissions.where("id = ?", visit.id) if visit.assignment_id in strays else ():
                    self._submissions.update(entry, stage="watched", work=None)

    def _approve(self, study: Study, entries: Sequence[StoredSubmission]) -> None:
        """Any that a bulk approval has not got through by the next tick are approved one by one."""
        if self._prolific.client.now() < self._bulk_due_at:
            return
        fresh = {entry: reward for entry in entries if (reward := self._reward(entry)) and reward.state == "due"}
        if len(fresh) > MOST_ONE_BY_ONE:
            with self._books.store.transaction():
                for reward in fresh.values():
                    self._ledger.mark(reward, "sent")
            with suppress(Declined):
                self._prolific.approve_later([entry.id for entry in fresh])
                self._bulk_due_at = self._prolific.client.now() + BULK_SECONDS
                entries = [entry for entry in entries if entry not in fresh]
        for entry in entries:
            if not self._approve_one(study, entry):
                self._submissions.update(entry, stage="undecided")

    def _approve_one(self, study: Study, entry: StoredSubmission) -> bool:
        """False if Prolific refuses."""
        try:
            status = self._prolific.approve(entry.id).status
        except Declined:
            return False
        if status == APPROVED:
            self._settle(study, self._submissions.update(entry, status=status, stage="watched"))
        elif status == PROCESSING:
            self._submissions.update(entry, status=status, stage="watched")
            if (reward := self._reward(entry)) and reward.state == "due":
                self._ledger.mark(reward, "sent")
        return status != TIMED_OUT

    def _settle(self, study: Study, entry: StoredSubmission) -> None:
        if entry.work == "answers" and entry.status != REJECTED:
            self._market.approve(entry.assignment_id)
        try:
            with self._books.store.transaction():
                self._submissions.update(entry, stage="settled")
                (self._record_reward if entry.status == APPROVED else self._withdraw_reward)(study, entry)
        except OverBudget:
            self._submissions.update(entry, stage="undecided")

    def _record_reward(self, study: Study, entry: StoredSubmission) -> None:
        if (bonus := self._in_lieu(entry)) and not self._paid_by_bonus(entry):
            self._ledger.mark(bonus, "void")
        reward = self._reward(entry) or self._studies.promise(study, entry.assignment_id, entry.worker)
        self._studies.confirm(study, reward)

    def _withdraw_reward(self, study: Study, entry: StoredSubmission) -> None:
        """A return may be a withdrawal of consent, so its answers are not used. The work is paid all the same."""
        name = entry.assignment_id
        if (reward := self._reward(entry)) and reward.state != "void":
            self._studies.withdraw(study, reward)
        in_use = self._books.store.one("SELECT NOT rejected FROM assignments WHERE assignment_id = ?", name)
        if in_use and entry.status in {RETURNED, REJECTED}:
            self._books.answers.reject(name)
        if entry.status != REJECTED and entry.work != "nothing" and not self._in_lieu(entry):
            fee = study.fees.on_bonus(study.reward)
            self._ledger.promise(Payment(f"in lieu:{name}", name, entry.worker, "bonus", study.reward, fee, "owed"))

    def _paid_by_bonus(self, entry: StoredSubmission) -> bool:
        return bool((bonus := self._in_lieu(entry)) and bonus.state in {"sent", "paid"})

    def _reward(self, entry: StoredSubmission) -> Payment | None:
        return self._ledger.payment(f"reward:{entry.assignment_id}")

    def _in_lieu(self, entry: StoredSubmission) -> Payment | None:
        """The bonus that pays for work whose submission was returned or timed out."""
        return self._ledger.payment(f"in lieu:{entry.assignment_id}")
