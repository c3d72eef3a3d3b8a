"""Bonuses, which Prolific pays again every time that it is asked.

A bonus is marked `sent` before the one request that pays it. It goes back to `due` only if Prolific says
no, and on to `paid` only when the submission shows it. One in doubt is watched, and never sent again.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from datetime import UTC, datetime
from math import ceil

from orchestrator.campaign.storage.books import Books
from orchestrator.campaign.storage.ledger import Payment, PaymentState
from orchestrator.errors import OrchestratorError
from orchestrator.marketplaces.prolific.account import ProlificAccount
from orchestrator.marketplaces.prolific.api.client import InDoubt
from orchestrator.marketplaces.prolific.api.gateway import MOST_BONUSES
from orchestrator.marketplaces.prolific.api.records import REJECTED
from orchestrator.marketplaces.prolific.payments.timed_out import TimedOutWork
from orchestrator.marketplaces.prolific.storage.studies import Study
from orchestrator.marketplaces.prolific.storage.submissions import Submissions

CONFIRMATION_TIMEOUT = 3600  # seconds; Prolific says that a bonus takes a few minutes

Batch = dict[str, list[Payment]]  # by submission


class Bonuses:
    def __init__(
        self, books: Books, submissions: Submissions, account: ProlificAccount, claim: Callable[[list[str]], list[str]]
    ) -> None:
        self._claim = claim
        self._store, self._ledger, self._submissions = books.store, books.ledger, submissions
        self._account, self._prolific = account, account.prolific
        self._timed_out = TimedOutWork(books.store, submissions, account.prolific)
        self._put_off = False  # until the balance can be trusted

    def pay(self, study: Study) -> None:
        """A submission has one bonus in the air at a time, or we could not tell which had arrived."""
        self._confirm(study, "sent")
        self._confirm(study, "due")  # a person may have got there first
        not_yet, self._put_off = {*self._sendings(), *self._timed_out.waiting()}, False
        due = self._in_state(study, "due")
        ready = [(name, due[name]) for name in self._claim([name for name in due if name not in not_yet])]
        for start in range(0, len(ready), MOST_BONUSES):
            self._send(study, dict(ready[start : start + MOST_BONUSES]))
        if ready:
            self._confirm(study, "sent")

    def on_their_way(self) -> bool:
        """Whether a bonus is about to be sent, or Prolific has lately accepted one that it does not show yet."""
        return self._put_off or any(accepted and not self._overdue(at) for at, accepted in self._sendings().values())

    def in_doubt(self, study: Study) -> Iterator[str]:
        sendings, money = self._sendings(), self._account.settings.money
        for submission, payments in self._in_state(study, "sent").items():
            at, accepted = sendings[submission]
            if not accepted or self._overdue(at):
                deadline = datetime.fromtimestamp(at + CONFIRMATION_TIMEOUT, UTC)
                yield (
                    f"A bonus of {money(_total(payments))} for submission {submission} may or may not have been paid, "
                    f"and won't be sent again. If Prolific does not show it by {deadline:%Y-%m-%d %H:%M} UTC, pay it."
                )

    def _in_state(self, study: Study, state: PaymentState) -> Batch:
        """A bonus waits until its submission has settled, and lapses if a person has rejected that."""
        batch = defaultdict(list)
        for payment in self._ledger.payments(state):
            entry = self._submissions.of_assignment(payment.assignment_id) if payment.kind == "bonus" else None
            if entry and entry.study == study.number:
                if state == "due" and entry.status == REJECTED:
                    self._ledger.mark(payment, "void")
                elif state == "sent" or entry.stage == "settled":
                    batch[entry.id].append(payment)
        return batch

    def _confirm(self, study: Study, state: PaymentState) -> None:
        """Record those that have arrived, whoever sent them."""
        in_the_air = self._sendings() if state == "due" else {}
        waiting = (item for item in self._in_state(study, state).items() if item[0] not in in_the_air)
        if arrived := {name: payments for name, payments in waiting if self._arrived(name, payments)}:
            self._mark(arrived, "paid")

    def _arrived(self, submission: str, payments: Sequence[Payment]) -> bool:
        earlier = "SELECT total(amount) FROM payments WHERE assignment_id = ? AND kind = 'bonus' AND +state = 'paid'"
        remote = self._prolific.submission(submission)
        return bool(remote and remote.bonuses >= self._store.one(earlier, payments[0].assignment_id) + _total(payments))

    def _send(self, study: Study, batch: Batch) -> None:
        offer = self._prolific.quote_bonuses(study.id, {name: _total(payments) for name, payments in batch.items()})
        cost, money = ceil(offer.total), self._account.settings.money
        if (balance := self._account.spendable(self._store)) is None:
            self._put_off = True
            return
        if cost > balance:
            raise OrchestratorError(
                f"Bonuses of {money(cost)} are due, and the Prolific workspace has {money(balance)}. Add money to it."
            )
        reserved = sum(payment.amount + payment.fee for payments in batch.values() for payment in payments)
        first = next(iter(batch.values()))
        first[0] = replace(first[0], fee=first[0].fee + max(0, cost - reserved))
        self._mark(batch, "sent")
        try:
            self._prolific.pay_bonuses(offer)
        except InDoubt:
            return
        except OrchestratorError:
            self._mark(batch, "due")
            raise
        self._mark(batch, "sent", accepted=True)

    def _mark(self, batch: Batch, state: PaymentState, *, accepted: bool = False) -> None:
        others = {name: sending for name, sending in self._sendings().items() if name not in batch}
        these = dict.fromkeys(batch if state == "sent" else (), (self._prolific.client.now(), accepted))
        with self._store.transaction():
            self._store.set(bonuses_sent=others | these)
            for payments in batch.values():
                for payment in payments:
                    self._ledger.mark(payment, state)

    def _sendings(self) -> dict[str, tuple[float, bool]]:
        """For each submission with a bonus in the air: when it was sent, and whether Prolific accepted it."""
        return dict(self._store.get("bonuses_sent", {}))

    def _overdue(self, sent_at: float) -> bool:
        return self._prolific.client.now() > sent_at + CONFIRMATION_TIMEOUT


def _total(payments: Sequence[Payment]) -> int:
    return sum(payment.amount for payment in payments)
