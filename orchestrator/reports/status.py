"""A campaign at a glance."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, fields
from decimal import Decimal
from html import escape

from orchestrator.money import Money, to_cents
from orchestrator.questions import Estimate, Json, Summary
from orchestrator.reports.figures import Figure, figures
from orchestrator.wording import counted

LONGEST_BREAKDOWN = 10
SAMPLE_SIZE = 100  # labels that a first check takes


@dataclass(frozen=True)
class Checking:
    """How far the owner's review has come."""

    labels: int = 0  # that are final, from either queue
    checked: int = 0  # those in the checking sample
    to_do: int = 0  # drawn, and not yet labelled
    set_aside: int = 0  # given to rows, or to a question, that have changed since
    advice: str = ""  # that more labels would add little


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
    hourly_wage: Decimal | None  # the median over the assignments, top-ups included
    answers: int
    rounds: int
    workers: int
    hits: int  # that somebody has submitted
    machines: int
    open_hits: int
    summary: Summary
    result_answers: int  # those that `summary` rests on, which in the middle of a round are not yet all
    attention: Sequence[str]
    folder: str
    review: Checking
    review_command: str
    review_minutes: int  # that `SAMPLE_SIZE` labels take
    truth: Mapping[str, float]  # what the estimates should be, in a dry run with a truth file
    changes: Sequence[str] = ()  # of the data or the wording, oldest first

    @property
    def estimates(self) -> dict[str, Estimate]:
        return dict(self.summary.estimates)

    @property
    def solo(self) -> bool:
        return self.marketplace == "solo"

    @property
    def informed(self) -> bool:
        """Whether anybody has answered or labelled anything. Until then there is no evidence for an estimate."""
        return bool(self.result_answers or self.review.labels or self.machines)

    @property
    def result(self) -> str:
        """The job's headline, with what it rests on wherever that is less than a reader would take it to be."""
        headline = self.summary.headline
        if not self.informed:
            return (
                f"{headline}: a guess, from no answers" if self.summary.estimates and self.job != "gather" else headline
            )
        if self.solo:
            others = "machines and a model" if self.machines else "a model"
            return f"{headline}: {self.review.labels:,} decided by hand, and any others by {others}"
        return headline

    def figures(self, share: str = ".1%") -> list[Figure]:
        """The estimates for which there is evidence. There is no precision where nothing was found."""
        shown = self.estimates if self.informed else {}
        if not self.summary.found:
            shown.pop("precision", None)
        return figures(shown, self.truth, share, self.currency)

    def to_json(self) -> dict[str, Json]:
        """Money is in decimal strings."""
        own = {field.name: getattr(self, field.name) for field in fields(self) if field.name != "summary"}
        own["review"] = asdict(self.review)
        summary = asdict(self.summary)
        for each in summary["agreement"].values():
            del each["basis"]
        return {k: str(v) if isinstance(v, Decimal) else v for k, v in own.items()} | summary

    def money(self, amount: Decimal) -> Money:
        return Money(to_cents(amount), self.currency)

    @property
    def how_to_review(self) -> str:
        done, run, time = (
            self.review,
            f"run `{self.review_command}`",
            f"take about {counted(self.review_minutes, 'minute')}",
        )
        if not done.labels:
            aim = "To begin" if self.solo else "Workers can share an error. To check the figures"
            return f"{aim}, {run}: {SAMPLE_SIZE} labels {time}."
        waiting = f", which has {done.to_do:,} still to do" if done.to_do else ""
        more = done.advice or f"To go on, {run}: {SAMPLE_SIZE} more labels {time}."
        return (
            f"{counted(done.labels, 'final label')}, {done.checked:,} of them in the checking sample{waiting}. {more}"
        )

    def __str__(self) -> str:
        return self.text()

    def text(self, files: str = "") -> str:
        """`files` says where the results were written."""
        return "\n".join([self._title, *(f"  {label:<11}{text}" for label, text in self._lines(files))])

    def _repr_html_(self) -> str:
        """For notebooks. The classes keep MathJax from taking two dollar amounts for a formula."""
        left = 'style="text-align: left; vertical-align: top"'
        rows = "".join(
            f"<tr><th {left}>{label}</th><td {left}>{escape(text)}</td></tr>" for label, text in self._lines("")
        )
        return f'<div class="tex2jax_ignore mathjax_ignore"><b>{escape(self._title)}</b><table>{rows}</table></div>'

    @property
    def _title(self) -> str:
        return f"{self.name}: {self.state}. {self.reason or ''}".strip()

    def _lines(self, files: str) -> Iterator[tuple[str, str]]:
        crowds = {"simulated": "simulated workers: a dry run, in which no money moves", "solo": "none: you work alone"}
        yield "Crowd", crowds.get(self.marketplace, f"{self.marketplace} {self.endpoint or ''}")
        yield "Result", self.result
        if self.result_answers < self.answers:
            yield "", f"as of {counted(self.result_answers, 'answer')}; `report` and `export` take in the newer ones"
        for figure in self.figures(".3f"):
            true = f"; in truth {figure.true}" if figure.true else ""
            basis = "checked" if figure.checked else "unchecked"
            yield "", f"{figure.title} {figure.words(basis)}{true}"
        for figure in figures(self.summary.agreement, {}):
            yield "", f"{figure.title} {figure.words()}"
        largest = sorted(self.summary.breakdown.items(), key=lambda part: -part[1].low)
        for name, estimate in largest[:LONGEST_BREAKDOWN] if self.informed else ():
            (figure,) = figures({"remaining": estimate}, {})
            yield "", f"  remaining in {name}: {figure.words()}"
        yield from (("", note) for note in self.summary.notes if self.informed)
        if not self.solo:
            yield from self._costs()
        elif self.spent:
            yield "Tokens", f"{self.money(self.spent)} of {self.money(self.budget)}"
        if files:
            yield "Files", files
        yield from (("Changed", line) for line in self.changes[-1:])
        yield from (("Attention", message) for message in self.attention)
        if self.summary.estimates or self.review.labels or self.job in ("match", "label"):
            yield "Review", self.how_to_review

    def _costs(self) -> Iterator[tuple[str, str]]:
        money = self.money
        yield (
            "Money",
            f"{money(self.spent)} spent, {money(self.reserved)} reserved, "
            f"{money(self.left)} left of {money(self.budget)}",
        )
        yield (
            "Work",
            f"{counted(self.answers, 'answer')} from {counted(self.workers, 'worker')} "
            f"in {counted(self.rounds, 'round')}; {counted(self.hits, 'HIT')} answered, {self.open_hits:,} open",
        )
        if self.hourly_wage:
            coming = f"; {money(self.top_ups_expected)} of top-ups expected" if self.top_ups_expected else ""
            yield "Wage", f"{money(self.hourly_wage)} an hour (median){coming}"
