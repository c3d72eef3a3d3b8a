"""Compares the ledger with Prolific's own record of a study."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import accumulate, chain, pairwise

from orchestrator.campaign.storage.books import Books
from orchestrator.campaign.storage.ledger import Payment
from orchestrator.marketplaces.prolific.api.gateway import ProlificGateway
from orchestrator.marketplaces.prolific.api.records import APPROVED, AT_WORK, AWAITING_REVIEW, PROCESSING, Charges
from orchestrator.marketplaces.prolific.storage.studies import Study
from orchestrator.money import to_decimal


class Reconciliation:
    def __init__(self, books: Books, prolific: ProlificGateway, study: Study) -> None:
        self._books, self._prolific, self._study = books, prolific, study
        ours = dict(books.store.run("SELECT assignment_id, id FROM submissions WHERE study = ?", study.number))
        self._payments = [(ours[p.assignment_id], p) for p in books.ledger.payments("paid") if p.assignment_id in ours]
        self._sent = {ours.get(payment.assignment_id) for payment in books.ledger.payments("sent")}

    def return_rounding(self) -> None:
        """Each fee was rounded up. Once the study is over, share out what Prolific really took."""
        for kind, charges in self._charges().items():
            payments = self._paid(kind)
            reserved = sum(payment.fee for payment in payments)
            if charges.amount == sum(payment.amount for payment in payments) and charges.fee < reserved:
                marks = (fees * charges.fee // reserved for fees in accumulate((p.fee for p in payments), initial=0))
                with self._books.store.transaction():
                    for payment, (before, after) in zip(payments, pairwise(marks), strict=True):
                        self._books.ledger.mark(replace(payment, fee=after - before), "paid")

    def differences(self) -> Iterator[str]:
        """A payment that is `sent` may be on either side. Totals can be compared only when nothing is moving."""
        study, remote = self._study, self._prolific.study(self._study.id)
        if remote.status != "UNPUBLISHED" and (remote.places > study.places or remote.reward != study.reward):
            yield (
                f"Study {study.id} has {remote.places} places at {to_decimal(remote.reward)}; "
                f"the ledger has {study.places} at {to_decimal(study.reward)}."
            )
        if study.state != "current" and remote.status in {"ACTIVE", "PAUSED"}:
            yield f"Study {study.id} can still be joined, but no money is reserved for it."
        statuses = {each.id: each.status for each in chain.from_iterable(self._prolific.submissions(study.id))}
        yield from self._rewards(statuses)
        yield from self._bonuses()
        for kind, charges in self._charges().items() if not self._sent else ():
            paid = self._paid(kind)
            amount, fee = sum(payment.amount for payment in paid), sum(payment.fee for payment in paid)
            settled = study.state == "settled"
            if (settled and charges.fee != fee) or ((settled or kind == "bonus") and charges.amount != amount):
                yield (
                    f"Study {study.id} was charged {to_decimal(charges.amount)} for {kind} payments, and "
                    f"{to_decimal(charges.fee)} in fees; the ledger has {to_decimal(amount)} and {to_decimal(fee)}."
                )

    def _rewards(self, statuses: dict[str, str]) -> Iterator[str]:
        rewarded = {submission for submission, payment in self._payments if payment.kind == "reward"}
        for submission in sorted({*rewarded, *statuses} - self._sent):
            status = statuses.get(submission, "unknown")
            if status != PROCESSING and (status == APPROVED) != (submission in rewarded):
                ours = "paid" if submission in rewarded else "not paid"
                yield f"Submission {submission} is {status} at Prolific, and {ours} in the ledger."
            elif self._study.state == "settled" and status in {*AT_WORK, AWAITING_REVIEW}:
                yield f"Submission {submission} is {status} at Prolific, but no money is reserved for it."

    def _bonuses(self) -> Iterator[str]:
        ours: Counter[str] = Counter()
        for submission, payment in self._payments:
            if payment.kind == "bonus" and submission not in self._sent:
                ours[submission] += payment.amount
        for submission, amount in ours.items():
            remote = self._prolific.submission(submission)
            if (theirs := remote.bonuses if remote else 0) != amount:
                yield f"Submission {submission} got {to_decimal(theirs)} in bonuses, not {to_decimal(amount)}."

    def _charges(self) -> dict[str, Charges]:
        cost = self._prolific.cost(self._study.id)
        return {"reward": cost.rewards, "bonus": cost.bonuses}

    def _paid(self, kind: str) -> Sequence[Payment]:
        return [payment for _, payment in self._payments if payment.kind == kind]
