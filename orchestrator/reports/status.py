"""A campaign at a glance."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, fields
from decimal import Decimal

from orchestrator.money import Money, to_cents
from orchestrator.questions import Estimate, Json, Summary

LONGEST_BREAKDOWN = 10
WORDING = {"next_10": "the next 10.00 would bring"}  # other estimates go by their names


@dataclass(frozen=True)
class Status:
    name: str
    job: str
    marketplace: str
    endpoint: str | None
    account: str | None
    state: str  # new, running, paused, stopping or finished
    ending: str | None  # budget, max_answers, max_rounds, nothing_left or stopped
    reason: str | None  # why it is paused or finished, in words
    currency: str
    budget: Decimal
    spent: Decimal
    reserved: Decimal
    left: Decimal
    owed: Decimal  # top-ups that the budget could not cover
    top_ups_expected: Decimal  # on the work in hand, if the median stays where it is
    hourly_wage: Decimal | None  # the median over recent assignments, top-ups included
    answers: int
    rounds: int
    workers: int
    open_hits: int
    summary: Summary
    attention: Sequence[str]
    folder: str

    @property
    def estimates(self) -> dict[str, Estimate]:
        return dict(self.summary.estimates)

    def to_json(self) -> dict[str, Json]:
        """Money is in decimal strings."""
        own = {field.name: getattr(self, field.name) for field in fields(self) if field.name != "summary"}
        return {k: str(v) if isinstance(v, Decimal) else v for k, v in own.items()} | asdict(self.summary)

    def money(self, amount: Decimal) -> Money:
        return Money(to_cents(amount), self.currency)

    def __str__(self) -> str:
        title = f"{self.name}: {self.state}. {self.reason or ''}".strip()
        return "\n".join([title, *(f"  {label:<11}{text}" for label, text in self._lines())])

    def _lines(self) -> Iterator[tuple[str, str]]:
        money = self.money
        dry_run = "simulated workers: a dry run, in which no money moves"
        yield "Crowd", dry_run if self.marketplace == "simulated" else f"{self.marketplace} {self.endpoint or ''}"
        yield "Result", self.summary.headline
        for name, estimate in self.summary.estimates.items():
            yield "", f"{WORDING.get(name, name)} {_show_estimate(name, estimate)}"
        largest = sorted(self.summary.breakdown.items(), key=lambda part: -part[1].value)
        for name, estimate in largest[:LONGEST_BREAKDOWN]:
            yield "", f"  remaining in {name}: {_show_estimate('remaining', estimate)}"
        yield from (("", note) for note in self.summary.notes)
        yield (
            "Money",
            f"{money(self.spent)} spent, {money(self.reserved)} reserved, "
            f"{money(self.left)} left of {money(self.budget)}",
        )
        yield (
            "Work",
            f"{self.answers:,} answers from {self.workers:,} workers in {self.rounds:,} rounds; "
            f"{self.open_hits:,} HITs open",
        )
        if self.hourly_wage:
            coming = f"; {money(self.top_ups_expected)} of top-ups expected" if self.top_ups_expected else ""
            yield "Wage", f"{money(self.hourly_wage)} an hour (median){coming}"
        yield from (("Attention", message) for message in self.attention)


def _show_estimate(name: str, estimate: Estimate) -> str:
    style = ".3f" if name in {"precision", "recall"} else ",.0f"
    return f"about {estimate.value:{style}} (90% interval {estimate.low:{style}} to {estimate.high:{style}})"
