"""Every cent is in one place: left, on hold, promised to a worker, or spent.

    left --hold--> on hold --promise--> due --> sent --> paid
                `--------- reserved ----------------'    spent

The database refuses any change that would take spent + reserved past the budget. Only reconciliation may record more,
when the marketplace has already sold it.
"""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import astuple, dataclass
from typing import Literal

from orchestrator.campaign.storage.store import Store
from orchestrator.errors import OrchestratorError
from orchestrator.money import Cents

PaymentState = Literal["owed", "due", "sent", "paid", "void"]

OVERDRAFT = 10**15
LOST = "assignment_id IN (SELECT assignment_id FROM lost_assignments)"


class OverBudget(OrchestratorError):
    """The change was not made."""


@dataclass(frozen=True)
class Totals:
    budget: Cents
    spent: Cents
    reserved: Cents

    @property
    def left(self) -> Cents:
        return max(0, self.budget - self.spent - self.reserved)

    @property
    def overspent(self) -> Cents:
        return max(0, self.spent + self.reserved - self.budget)


@dataclass(frozen=True)
class Payment:
    """`owed` has no money behind it yet. `sent` may or may not have arrived. `void` will never be paid."""

    ref: str
    assignment_id: str
    worker: str
    kind: Literal["reward", "bonus"]
    amount: Cents
    fee: Cents
    state: PaymentState = "due"


class Ledger:
    def __init__(self, store: Store) -> None:
        self._store = store

    def totals(self) -> Totals:
        return Totals(*self._store.run("SELECT budget - overdraft, spent, reserved FROM account").fetchone())

    def set_budget(self, budget: Cents) -> None:
        with self._change():
            if budget != self.totals().budget:
                self._store.run("UPDATE account SET budget = ?, overdraft = 0", budget)

    def allow_overdraft(self) -> None:
        """Let the ledger record anything. What is `left` stays as it is, so nothing more can be bought."""
        self._set_overdraft(OVERDRAFT)

    def end_overdraft(self) -> None:
        self._set_overdraft(self.totals().overspent)

    def _set_overdraft(self, amount: Cents) -> None:
        self._store.run(
            "UPDATE account SET budget = budget - overdraft + ?1, overdraft = ?1 WHERE overdraft != ?1", amount
        )

    def held(self, name: str) -> Cents:
        return self._store.one("SELECT amount FROM holds WHERE name = ?", name) or 0

    def hold(self, name: str, amount: Cents) -> None:
        """Keep exactly this much under the name."""
        with self._change():
            self._store.run("DELETE FROM holds WHERE name = ?", name)
            if amount:
                self._store.run("INSERT INTO holds VALUES (?, ?)", name, amount)

    def release(self, name: str) -> None:
        self.hold(name, 0)

    def promise(self, payment: Payment, source: str | None = None) -> None:
        """Record a payment, out of the hold named `source` as far as that goes, and then out of what is left."""
        with self._change():
            if source:
                self.hold(source, max(0, self.held(source) - payment.amount - payment.fee))
            self._store.run("INSERT INTO payments VALUES (?, ?, ?, ?, ?, ?, ?)", *astuple(payment))

    def mark(self, payment: Payment, state: PaymentState) -> None:
        """Use `paid` only once the marketplace has confirmed it. The sums are written too, as they may be revised."""
        with self._change():
            row = (state, payment.amount, payment.fee, payment.ref)
            self._store.run("UPDATE payments SET state = ?, amount = ?, fee = ? WHERE ref = ?", *row)

    def record_top_up(self, paid: Payment) -> None:
        """One that the marketplace has paid, whatever these books had decided."""
        with self._change():
            old = self.payment(paid.ref)
            counted = old.amount + old.fee if old and old.state in {"due", "sent", "paid"} else 0
            self._store.add("top_ups", paid.amount + paid.fee - counted)
            if old:
                self.mark(paid, "paid")
            else:
                self.promise(paid)

    def payable(self) -> list[Payment]:
        """Those to make or confirm, for work that the marketplace still knows."""
        return self._where(f"state IN ('due', 'sent') AND NOT {LOST}")

    def lost(self) -> list[Payment]:
        """Those for work that the marketplace has lost."""
        return self._where(f"state != 'void' AND {LOST}")

    def payments(self, *states: PaymentState) -> list[Payment]:
        return self._where(f"state IN ({', '.join('?' * len(states))})", *states)

    def amount(self, *states: PaymentState) -> Cents:
        """What the payments in those states come to for workers, without fees."""
        return sum(payment.amount for payment in self.payments(*states))

    def payment(self, ref: str) -> Payment | None:
        return next(iter(self._where("ref = ?", ref)), None)

    def _where(self, condition: str, *params: object) -> list[Payment]:
        columns = "ref, assignment_id, worker, kind, amount, fee, state"
        rows = self._store.run(f"SELECT {columns} FROM payments WHERE {condition} ORDER BY rowid", *params)
        return [Payment(*row) for row in rows]

    @contextmanager
    def _change(self) -> Iterator[None]:
        try:
            with self._store.transaction():
                yield
        except sqlite3.IntegrityError as error:
            if "within_budget" in str(error):
                raise OverBudget("That would take the campaign past its budget.") from None
            raise
