"""The campaign's studies, and the money behind their places.

A campaign has one study, and another only if it is reopened after its end. A study is `current`, then
`stopped` (its places are never raised again), then `settled` (Prolific can charge nothing more).

Prolific may charge for every place that is open, so a study's hold never falls below the price of those.
Beyond that it covers, as far as the budget goes, the slots that have no place yet and a reserve of spare
places, which replace those that go to someone who finds no work.
"""

import secrets
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from decimal import ROUND_DOWN, Decimal
from math import ceil
from typing import get_args

from orchestrator.campaign.storage.books import Books
from orchestrator.campaign.storage.ledger import OverBudget, Payment, PaymentState
from orchestrator.money import Cents, Fees

MOST_IN_RESERVE = 5  # at most one place in this many, so that a one-place pilot has none


class RoundedUp(Fees):
    """How Prolific rounds is not published, so we reserve for the worst."""

    def _charge(self, amount: Cents, percent: Decimal) -> Cents:
        return ceil(amount * percent / 100)


@dataclass(frozen=True)
class StudyTerms:
    """What is frozen when a study is published, but for an adjustment payment."""

    minutes: int
    reward: Cents
    fee: Cents  # for one place, with VAT

    @property
    def price(self) -> Cents:
        return self.reward + self.fee

    @property
    def fees(self) -> Fees:
        return RoundedUp.flat((Decimal(100 * self.fee) / self.reward).quantize(Decimal("1e-9"), ROUND_DOWN))


@dataclass(frozen=True)
class Study(StudyTerms):
    number: int
    id: str  # Prolific's, and the name of the market's pool; empty until the draft exists
    state: str
    code: str
    places: int  # written before Prolific is asked for them
    taken: int  # by rewards that are promised or paid
    paused: bool  # by us, and so ours to restart

    @property
    def hold(self) -> str:
        return f"places:{self.number}"


class Studies:
    def __init__(self, books: Books, reserve_share: Decimal) -> None:
        self._books, self._store, self._ledger = books, books.store, books.ledger
        self._reserve_share = reserve_share

    def where(self, condition: str = "TRUE", *params: object) -> list[Study]:
        columns = "minutes, reward, fee, number, id, state, code, places, taken, paused"
        return [Study(*row) for row in self._store.run(f"SELECT {columns} FROM studies WHERE {condition}", *params)]

    def current(self) -> Study | None:
        return next(iter(self.where("state = 'current'")), None)

    def unsettled(self) -> list[Study]:
        """A debt that there is at last money for takes a study back among them."""
        due = "SELECT study FROM payments JOIN submissions USING (assignment_id) WHERE payments.state = 'due'"
        self._store.run(f"UPDATE studies SET state = 'stopped' WHERE state = 'settled' AND number IN ({due})")
        return self.where("state != 'settled'")

    def begin(self, terms: StudyTerms) -> Study:
        """The current study, which starts on these terms if there is none."""
        if not self.current():
            row = (terms.minutes, terms.reward, terms.fee, secrets.token_hex(4).upper())
            self._store.run("INSERT INTO studies (minutes, reward, fee, code) VALUES (?, ?, ?, ?)", *row)
        return self.where("state = 'current'")[0]

    def fresh(self, study: Study) -> Study:
        return self.where("number = ?", study.number)[0]

    def update(self, study: Study, **columns: object) -> Study:
        self._store.update("studies", "number", study.number, columns)
        return self.fresh(study)

    # Places

    def blocked(self, study: Study) -> int:
        """Places that are filled by a submission which we won't pay for unless a person says so."""
        return self._unrewarded(study, "undecided")

    def places_for(self, study: Study, slots: int) -> int:
        """How many places the study needs in all, for this many to be open."""
        return study.taken + self.blocked(study) + slots

    def funded(self, study: Study) -> int:
        """How many places there is money for, in all."""
        return study.taken + self._ledger.held(study.hold) // study.price

    def _wanted(self, study: Study) -> int:
        vacant = self._store.one("SELECT total(slots - submitted) FROM hits WHERE state IN ('intended', 'open')")
        return self.places_for(study, int(vacant)) + self._spare(study)

    def _spare(self, terms: StudyTerms) -> int:
        affordable = self._ledger.totals().budget // terms.price
        return min(ceil(affordable * self._reserve_share), affordable // MOST_IN_RESERVE)

    def _claimable(self, study: Study) -> int:
        """The places that Prolific could still charge for, beyond the rewards that are promised."""
        unfilled = max(0, study.places - study.taken)
        if study.state == "current":
            return unfilled
        return min(unfilled, self._unrewarded(study, "watched") + self.blocked(study))

    def _unrewarded(self, study: Study, stage: str) -> int:
        return int(
            self._store.one(
                "SELECT count(*) FROM submissions WHERE study = ? AND stage = ? AND NOT EXISTS "
                "(SELECT 1 FROM payments WHERE ref = 'reward:' || submissions.assignment_id AND state != 'void')",
                study.number,
                stage,
            )
        )

    # Money

    def available(self, terms: StudyTerms, top_up_reserve: Cents) -> Cents:
        """What new slots may cost. An open place that has no work pays for a slot, but not for its top-up."""
        left, study = self._ledger.totals().left, self.current()
        surplus = self.funded(study) - self._wanted(study) if study else -self._spare(terms)
        money = left + surplus * terms.price
        if top_up_reserve:
            money = min(money, left // top_up_reserve * (terms.price + top_up_reserve))
        return max(0, money)

    def hold_places(self, study: Study) -> None:
        with self._store.transaction():
            study = self.fresh(study)
            wanted = self._wanted(study) - study.taken if study.state == "current" else 0
            money = self._ledger.held(study.hold) + self._ledger.totals().left
            self._ledger.hold(study.hold, study.price * min(max(wanted, self._claimable(study)), money // study.price))

    @contextmanager
    def _drawing_on_reserve(self) -> Iterator[None]:
        """Inside this, the money behind places that are not open yet counts as left."""
        with self._store.transaction():
            studies = self.where("state != 'settled' ORDER BY number")
            for study in studies:
                self._ledger.hold(study.hold, min(self._claimable(study) * study.price, self._ledger.held(study.hold)))
            yield
            for study in studies:
                self.hold_places(study)

    def cover_debts(self) -> None:
        """Pay for work that is done comes before new places, and rewards before the bonuses in their stead."""
        debts = [debt for debt in self._ledger.payments("owed") if debt.ref.startswith(("reward:", "in lieu:"))]
        with self._drawing_on_reserve():
            for debt in sorted(debts, key=lambda debt: debt.kind != "reward"):
                if debt.amount + debt.fee <= self._ledger.totals().left:
                    self._ledger.mark(debt, "due")

    def raise_reward(self, study: Study, reward: Cents) -> Study:
        """Take on the reward that an adjustment payment has set. `catch_up` then finds the money."""
        self._store.set(**{f"adjusting:{study.number}": True})
        state = "stopped" if study.state == "settled" else study.state
        return self.update(study, reward=reward, fee=ceil(study.fee * reward / study.reward), state=state)

    def notice_adjustment(self, study: Study) -> None:
        """Recovered books take each reward from its HIT, which knows nothing of an adjustment payment."""
        if self._under_the_reward(study):
            self._store.set(**{f"adjusting:{study.number}": True})
            self.catch_up(study)

    def catch_up(self, study: Study) -> None:
        """Bring the payments and open places up to the study's reward, as far as the budget goes."""
        if self._store.get(note := f"adjusting:{study.number}"):
            with self._drawing_on_reserve():
                for payment in self._under_the_reward(study):
                    with suppress(OverBudget):
                        self._ledger.mark(replace(payment, amount=study.reward, fee=study.fee), payment.state)
            self._store.set(**{note: bool(self.shortfall(study) or self._under_the_reward(study))})

    def shortfall(self, study: Study) -> Cents:
        """What the budget lacks for an adjustment payment."""
        if not self._store.get(f"adjusting:{study.number}"):
            return 0
        payments = sum(study.price - payment.amount - payment.fee for payment in self._under_the_reward(study))
        places = self._claimable(self.fresh(study)) * study.price - self._ledger.held(study.hold)
        return max(0, payments + places - self._ledger.totals().left)

    def payments(self, study: Study, *states: PaymentState) -> list[Payment]:
        """A reward can be promised before its submission is known, and is then the current study's."""
        of = dict(self._store.run("SELECT assignment_id, study FROM submissions"))
        unknown = study.number if study.state == "current" else None
        return [each for each in self._ledger.payments(*states) if of.get(each.assignment_id, unknown) == study.number]

    def _under_the_reward(self, study: Study) -> list[Payment]:
        rewards = [each for each in self.payments(study, *get_args(PaymentState)) if each.kind == "reward"]
        in_lieu = [each for each in self.payments(study, "owed", "due") if each.ref.startswith("in lieu:")]
        return [each for each in (*rewards, *in_lieu) if each.amount < study.reward]

    def promise(self, study: Study, assignment_id: str, worker: str) -> Payment:
        """Give a place's money to a worker.

        Prolific refills a timed-out place at once, so for a moment two people may have handed in work on one
        place. If no money is left, the second is owed until the first one's reward is withdrawn.
        """
        reward = Payment(f"reward:{assignment_id}", assignment_id, worker, "reward", study.reward, study.fee)
        with self._store.transaction():
            try:
                self._ledger.promise(reward, study.hold)
            except OverBudget:
                self._ledger.promise(reward := replace(reward, state="owed"))
            self._count(study, 1)
        return reward

    def confirm(self, study: Study, reward: Payment) -> None:
        """Prolific has paid the reward, which a person can bring about even after it was withdrawn."""
        with self._store.transaction():
            self._count(study, reward.state == "void")
            with self._drawing_on_reserve():
                self._ledger.mark(reward, "paid")

    def withdraw(self, study: Study, reward: Payment) -> None:
        """Prolific won't pay the reward, and has opened its place again."""
        with self._store.transaction():
            self._ledger.mark(reward, "void")
            self._count(study, -1)
            self.hold_places(study)

    def _count(self, study: Study, change: int) -> None:
        self._store.run("UPDATE studies SET taken = taken + ? WHERE number = ?", change, study.number)
