"""Exact accounts of money that the market never touches: charges, the balance, and who is owed what."""

from dataclasses import dataclass

from orchestrator.errors import InputError
from orchestrator.market.refusals import RequestError
from orchestrator.market.storage.store import MarketStore, Row
from orchestrator.money import Cents, Fees, Money

UNLIMITED = 100_000_000_000  # the balance that a market with no limit reports


@dataclass(frozen=True)
class Debt:
    """What a worker is owed for all their payments up to the one numbered `through`."""

    worker: str
    name: str
    amount: Cents
    through: int


class Accounts:
    def __init__(self, store: MarketStore, fees: Fees) -> None:
        self._store, self.fees = store, fees

    # The requester's side

    def charged(self) -> Cents:
        return int(self._store.get("charged") or 0)

    def on_hold(self) -> Cents:
        query = "SELECT sum(payable * (reward + fee)) FROM typed_hits WHERE payable > 0"
        return int(self._store.value(query) or 0)

    def available(self) -> Cents:
        funds = self._store.get("funds")
        return UNLIMITED if funds is None else int(funds) - self.charged() - self.on_hold()

    def set_available(self, cents: Cents | None) -> None:
        """None lifts the limit. Money already on hold stays on hold."""
        self._store.set("funds", None if cents is None else cents + self.charged() + self.on_hold())

    def require_funds(self) -> None:
        """Call it after the change that needs the money: a refusal undoes the transaction."""
        if self.available() < 0:
            raise RequestError(
                "InsufficientFunds",
                "This Requester has insufficient funds in their account to complete this transaction.",
            )

    def pay_reward(self, assignment: Row) -> None:
        self._charge(assignment, "reward", assignment["reward"], assignment["fee"], None)

    def pay_bonus(self, assignment: Row, amount: Cents, reason: str) -> None:
        self._charge(assignment, "bonus", amount, self.fees.on_bonus(amount), reason)
        self.require_funds()

    def _charge(self, assignment: Row, kind: str, amount: Cents, fee: Cents, reason: str | None) -> None:
        self._store.insert(
            "payments",
            assignment_id=assignment["id"],
            worker=assignment["worker"],
            kind=kind,
            amount=amount,
            fee=fee,
            reason=reason,
            granted_at=self._store.now,
            on_payroll=not assignment["paid_elsewhere"],
        )
        self._store.set("charged", self.charged() + amount + fee)

    # The workers' side

    def payroll(self) -> list[Debt]:
        rows = self._store.rows(
            "SELECT worker, name, sum(amount), max(number) FROM payments JOIN workers ON id = worker "
            "WHERE on_payroll AND paid_at ISNULL GROUP BY worker HAVING sum(amount) ORDER BY name, worker"
        )
        return [Debt(*row) for row in rows]

    def unpaid(self, worker: str, through: int) -> Cents:
        query = "SELECT total(amount) FROM payments WHERE worker = ? AND number <= ? AND on_payroll AND paid_at ISNULL"
        return int(self._store.value(query, worker, through))

    def mark_paid(self, debt: Debt) -> bool:
        """Settle one line of a payroll, and nothing earned since. False if it was settled already."""
        theirs = "worker = ? AND number <= ? AND on_payroll"
        if not self._store.row(f"SELECT 1 FROM payments WHERE {theirs}", debt.worker, debt.through):
            raise InputError(f"This market has never owed anything to {debt.name} ({debt.worker}).")
        unpaid = f"{theirs} AND paid_at ISNULL"
        owed = self.unpaid(debt.worker, debt.through)
        if not owed:
            return False
        if owed != debt.amount:
            raise InputError(
                f"{debt.name}'s line says {Money(debt.amount)}, but {Money(owed)} of what it "
                "covers is unpaid. Export the payroll again, and leave its amounts as they are."
            )
        self._store.run(f"UPDATE payments SET paid_at = ? WHERE {unpaid}", self._store.now, debt.worker, debt.through)
        return True

    def earnings(self, worker: str) -> dict[str, Cents]:
        """A worker's totals: `waiting` for review, `owed`, and `paid`."""
        payments = "SELECT sum(amount) FROM payments WHERE worker = ? AND on_payroll AND paid_at"
        queries = {
            "waiting": "SELECT sum(reward) FROM work WHERE worker = ? AND status = 'Submitted'",
            "owed": f"{payments} ISNULL",
            "paid": f"{payments} NOTNULL",
        }
        return {name: self._store.value(query, worker) or 0 for name, query in queries.items()}
