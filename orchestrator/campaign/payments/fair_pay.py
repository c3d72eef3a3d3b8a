"""Measure how long the work really takes, and top up HITs that the median shows were underpaid."""

from bisect import bisect_right
from dataclasses import replace

from orchestrator.campaign.storage.books import Books
from orchestrator.campaign.storage.hits import Hit
from orchestrator.campaign.storage.ledger import Payment
from orchestrator.hits.pricing import ENOUGH, RECENT, Tariff, median_paces
from orchestrator.money import Cents, Money
from orchestrator.questions import KINDS, Kind

FEWEST = 3  # assignments to take a median over, for a campaign that ends before it has enough
TOP_UPS = TOP_UP, REST = "top-up", "rest of top-up"  # what a payment's ref begins with


def paces(books: Books, fewest: int = ENOUGH) -> dict[Kind, float]:
    """Measured over nominal time for each kind of question."""
    latest = "SELECT pace FROM assignments WHERE kind = ? ORDER BY id DESC LIMIT ?"
    return median_paces({kind: books.store.column(latest, kind, RECENT)[::-1] for kind in KINDS}, fewest)


def top_up(hit: Hit, tariff: Tariff) -> Cents:
    """What each of the HIT's workers should get on top of its reward, at the tariff's pace."""
    reward = max(hit.reward, tariff.frozen_reward or 0)  # a recruiter may have raised it since
    return tariff.top_up(hit.kind, hit.seconds, reward) if hit.timed else 0


class FairPay:
    """Each slot reserves a share of its reward for a top-up.

    A larger top-up draws on money that is left, until top-ups have taken that same share of the whole
    budget. Anything beyond that is owed, and the campaign pauses. It is paid once there is room.
    """

    def __init__(self, books: Books, tariff: Tariff, currency: str) -> None:
        self._books, self._tariff, self._currency = books, tariff, currency

    def settle(self, *, final: bool = False) -> None:
        """Decide the top-up of each closed HIT, once."""
        books = self._books
        tariff = replace(self._tariff, pace=paces(books, FEWEST if final else ENOUGH))
        closed = books.hits.in_state("closed")
        ready = [hit for hit in closed if final or hit.kind in tariff.pace or not (hit.timed and hit.submitted)]
        with books.store.transaction():
            new_debt = sum(self._settle(hit, top_up(hit, tariff)) for hit in ready)
            if owed := self._cover_debts():
                advice = "Raise the budget, and pay.top_up_share if need be."
                debt = f"The work cost more than was reserved for it, and {Money(owed, self._currency)} is owed."
                books.alerts.post("owed", f"{debt} {advice}")
                if new_debt and not final and self._headroom() < books.ledger.totals().left:
                    books.pause_for(f"The money for top-ups has run low. {advice}")
            else:
                books.alerts.clear("owed")

    def _settle(self, hit: Hit, amount: Cents) -> Cents:
        """Returns what could not be covered."""
        books, debt = self._books, 0
        reserve = books.ledger.held(hit.top_up_hold) // max(hit.slots, hit.submitted)
        paid_for = "SELECT assignment_id, worker FROM assignments WHERE hit = ? AND NOT rejected"
        for assignment, worker in books.store.run(paid_for, hit.id).fetchall() if amount else ():
            if any(books.ledger.payment(f"{what}:{assignment}") for what in TOP_UPS):
                continue  # another copy of the campaign has decided it
            limit = max(reserve, min(self._headroom(), reserve + books.ledger.totals().left))
            covered = bisect_right(range(1, amount + 1), limit, key=self._with_fee)
            if covered:
                books.ledger.hold(hit.top_up_hold, books.ledger.held(hit.top_up_hold) - reserve)
                books.ledger.promise(self._bonus(TOP_UP, assignment, worker, covered))
                books.store.add("top_ups", self._with_fee(covered))
            if rest := amount - covered:
                books.ledger.promise(replace(self._bonus(REST, assignment, worker, rest), state="owed"))
                debt += rest
        books.ledger.release(hit.top_up_hold)
        books.hits.update(hit, state="settled")
        return debt

    def _cover_debts(self) -> Cents:
        """Returns what is still owed."""
        books, owed = self._books, 0
        for debt in books.ledger.payments("owed"):
            if debt.amount + debt.fee <= min(self._headroom(), books.ledger.totals().left):
                books.ledger.mark(debt, "due")
                books.store.add("top_ups", debt.amount + debt.fee)
            else:
                owed += debt.amount
        return owed

    def _headroom(self) -> Cents:
        ceiling = int(self._books.ledger.totals().budget * self._tariff.top_up_share)
        return ceiling - int(self._books.store.get("top_ups", 0))

    def _with_fee(self, amount: Cents) -> Cents:
        return amount + self._tariff.fees.on_bonus(amount)

    def _bonus(self, what: str, assignment: str, worker: str, amount: Cents) -> Payment:
        return Payment(f"{what}:{assignment}", assignment, worker, "bonus", amount, self._tariff.fees.on_bonus(amount))
