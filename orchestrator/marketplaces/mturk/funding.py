"""Funding through MTurk's API: a slot is an assignment, and approving it pays the worker."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from hashlib import sha256

from orchestrator.campaign.funding import Funding
from orchestrator.campaign.marketplaces.gateway import Refused, suppress_refusal
from orchestrator.campaign.payments.fair_pay import TOP_UPS
from orchestrator.campaign.records import Assignment, Bonus, Requirement
from orchestrator.campaign.storage.books import Books
from orchestrator.campaign.storage.hits import Hit
from orchestrator.campaign.storage.ledger import Payment
from orchestrator.hits.pricing import Tariff
from orchestrator.marketplaces.mturk.gateway import MturkGateway
from orchestrator.money import Fees, to_decimal
from orchestrator.wording import counted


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
        for payment in self.books.ledger.payable():
            try:
                (self._approve if payment.kind == "reward" else self._send_bonus)(payment)
            except Refused as refusal:
                refusals.append(refusal)
        if refusals:
            payments = counted(len(refusals), "payment is", "payments are")
            raise Refused(f"{payments} still due. {refusals[0]}", refusals[0].code)

    def _approve(self, payment: Payment) -> None:
        status = self._gateway.approve(payment.assignment_id)
        if status == "Approved":
            self.books.ledger.mark(payment, "paid")
        elif status == "Lost":
            self.books.store.set(doubt=True)
        elif status == "Rejected":
            with self.books.store.transaction():
                self.books.ledger.mark(payment, "void")
                self.books.answers.reject(payment.assignment_id)

    def _send_bonus(self, payment: Payment) -> None:
        """The token stops a repeat for a day. After that, only asking the marketplace does."""
        bonus = Bonus(payment.assignment_id, payment.amount, self._reason(payment.ref))
        hit_id = self.books.store.one(
            "SELECT hit_id FROM assignments JOIN hits ON hits.id = hit WHERE assignment_id = ?",
            bonus.assignment_id,
        )
        if payment.state == "due" or bonus not in self._gateway.bonuses(hit_id):
            self.books.ledger.mark(payment, "sent")
            self._gateway.send_bonus(payment.worker, bonus, self._token(payment.ref))
        self.books.ledger.mark(payment, "paid")

    def _token(self, ref: str) -> str:
        return sha256(f"{self.books.hits.campaign_id}:{ref}".encode()).hexdigest()

    def _reason(self, ref: str) -> str:
        return f"This HIT took people longer than we expected, so we are topping up its pay. ({self._token(ref)[:12]})"

    def catch_up(self, work: Mapping[Hit, Sequence[Assignment]]) -> None:
        """A payment that the marketplace has lost is made again, or is in doubt if its assignment is lost too."""
        ledger = self.books.ledger
        for hit, assignments in work.items():
            with suppress_refusal("HITDoesNotExist"):
                self._match_bonuses(hit)
            for each in assignments:
                reward = ledger.payment(f"reward:{each.id}")
                if reward and (each.status, reward.state) in {("Submitted", "paid"), ("Approved", "due")}:
                    ledger.mark(reward, "paid" if each.status == "Approved" else "due")
        for payment in ledger.lost():
            if payment.state == "paid":
                ledger.mark(payment, "sent")

    def _match_bonuses(self, hit: Hit) -> None:
        work = self.books.store.run("SELECT assignment_id, worker FROM assignments WHERE hit = ?", hit.id).fetchall()
        theirs = {bonus.reason: bonus.amount for bonus in self._gateway.bonuses(hit.hit_id)} if work else {}
        for assignment, worker in work:
            for ref in (f"{what}:{assignment}" for what in TOP_UPS):
                if amount := theirs.get(self._reason(ref)):
                    fee = self._fees.on_bonus(amount)
                    self.books.ledger.record_top_up(Payment(ref, assignment, worker, "bonus", amount, fee, "paid"))
                elif self._gateway.ours and (ours := self.books.ledger.payment(ref)) and ours.state == "paid":
                    self.books.ledger.mark(ours, "sent")  # only our own market's lists never lag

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
            with suppress_refusal("HITDoesNotExist"):  # the audit of HITs reports that
                theirs.update(self._payments_for(hit))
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

    def _payments_for(self, hit: Hit) -> Iterator[tuple[str, str, int, int]]:
        remote, assignments = self._gateway.hit(hit.hit_id), self._gateway.assignments(hit.hit_id)
        fee = self._fees.on_reward(remote.reward, remote.slots)
        yield from ((each.id, "reward", remote.reward, fee) for each in assignments if each.status == "Approved")
        for bonus in self._gateway.bonuses(hit.hit_id) if assignments else ():
            yield bonus.assignment_id, "bonus", bonus.amount, self._fees.on_bonus(bonus.amount)
