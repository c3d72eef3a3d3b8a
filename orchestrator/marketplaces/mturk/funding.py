"""Funding through MTurk's API: a slot is an assignment, and approving it pays the worker."""

from collections import Counter
from dataclasses import replace
from hashlib import sha256

from orchestrator.campaign.funding import Funding
from orchestrator.campaign.marketplaces.gateway import Refused
from orchestrator.campaign.records import Assignment, Bonus, Requirement
from orchestrator.campaign.storage.books import Books
from orchestrator.campaign.storage.hits import Hit
from orchestrator.campaign.storage.ledger import Payment
from orchestrator.hits.pricing import Tariff
from orchestrator.marketplaces.mturk.gateway import MturkGateway
from orchestrator.money import Fees, to_decimal


class RequesterFunding(Funding):
    def __init__(self, books: Books, gateway: MturkGateway, fees: Fees, demands: tuple[Requirement, ...] = ()) -> None:
        super().__init__(books)
        self._gateway, self._fees, self._demands = gateway, fees, demands

    def tariff(self, wanted: Tariff) -> Tariff:
        return replace(wanted, fees=self._fees)

    def reserve(self, hit: Hit) -> None:
        self.books.ledger.hold(f"slots:{hit.id}", hit.slots * (hit.reward + hit.fee))

    def promise(self, hit: Hit, assignment: Assignment) -> None:
        reward = Payment(f"reward:{assignment.id}", assignment.id, assignment.worker, "reward", hit.reward, hit.fee)
        self.books.ledger.promise(reward, f"slots:{hit.id}")

    def release(self, hit: Hit) -> None:
        self.books.ledger.release(f"slots:{hit.id}")

    def pay(self) -> None:
        """One refused payment does not hold up the others."""
        refusals = []
        for payment in self.books.ledger.payments("due", "sent"):
            try:
                (self._approve if payment.kind == "reward" else self._send_bonus)(payment)
            except Refused as refusal:
                refusals.append(refusal)
        if refusals:
            raise Refused(f"{len(refusals)} payment(s) are still due. {refusals[0]}", refusals[0].code)

    def _approve(self, payment: Payment) -> None:
        status = self._gateway.approve(payment.assignment_id)
        if status == "Approved":
            self.books.ledger.mark(payment, "paid")
        elif status == "Rejected":
            with self.books.store.transaction():
                self.books.ledger.mark(payment, "void")
                self.books.answers.reject(payment.assignment_id)

    def _send_bonus(self, payment: Payment) -> None:
        """The token stops a repeat for a day. After that, only asking the marketplace does."""
        token = sha256(f"{self.books.hits.campaign_id}:{payment.ref}".encode()).hexdigest()
        reason = f"This HIT took people longer than we expected, so we are topping up its pay. ({token[:12]})"
        bonus = Bonus(payment.assignment_id, payment.amount, reason)
        hit_id = self.books.store.one(
            "SELECT hit_id FROM assignments JOIN hits ON hits.id = hit WHERE assignment_id = ?",
            bonus.assignment_id,
        )
        if payment.state == "due" or bonus not in self._gateway.bonuses(hit_id):
            self.books.ledger.mark(payment, "sent")
            self._gateway.send_bonus(payment.worker, bonus, token)
        self.books.ledger.mark(payment, "paid")

    def requirements(self) -> tuple[Requirement, ...]:
        return (*self._demands, Requirement(self._excused(), "DoesNotExist"))

    def bar(self, worker: str, barred: bool) -> None:
        """By a qualification. A block would count against the worker with every other requester."""
        (self._gateway.grant if barred else self._gateway.revoke)(self._excused(), worker)

    def _excused(self) -> str:
        if not self.books.store.get("excused"):
            name = f"Excused from campaign {self.books.hits.campaign_id}"
            self.books.store.set(excused=self._gateway.qualification(name, "No more HITs in this campaign."))
        return str(self.books.store.get("excused"))

    def audit(self) -> list[str]:
        theirs: Counter[tuple[str, str, int, int]] = Counter()
        for hit in self.books.hits.where("hit_id IS NOT NULL AND state != 'lost'"):
            remote, assignments = self._gateway.hit(hit.hit_id), self._gateway.assignments(hit.hit_id)
            fee = self._fees.on_reward(remote.reward, remote.slots)
            theirs.update((each.id, "reward", remote.reward, fee) for each in assignments if each.status == "Approved")
            for bonus in self._gateway.bonuses(hit.hit_id) if assignments else ():
                theirs[bonus.assignment_id, "bonus", bonus.amount, self._fees.on_bonus(bonus.amount)] += 1
        ours: Counter[tuple[str, str, int, int]] = Counter(
            (p.assignment_id, p.kind, p.amount, p.fee) for p in self.books.ledger.payments("paid")
        )
        return [
            f"A {kind} of {to_decimal(amount)} with a fee of {to_decimal(fee)} for assignment {name} is {where}."
            for where, extra in (
                ("only in the ledger", ours - theirs),
                ("only at the marketplace", theirs - ours),
            )
            for name, kind, amount, fee in extra.elements()
        ]
