"""A forecast of result against budget, as a table and a chart."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from orchestrator.money import Money
from orchestrator.questions import Estimate
from orchestrator.reports.figures import has_codebook
from orchestrator.wording import HOUR, counted, duration

STYLES = {
    "found": ",.0f",
    "accuracy": ".2f",
    "precision": ".2f",
    "recall": ".2f",
    "remaining": ",.0f",
    "answers": ",.0f",
    "rounds": ",.0f",
    "hours": ",.2f",
}
"""The figures that are shown, in order."""

HEADINGS = {"hours": "worker hours", "remaining": "still to find"}
FOUND = {
    "match": ("match", "matches"),
    "label": ("item labelled yes", "items labelled yes"),
    "gather": ("new entity", "new entities"),
}
CHART_WIDTH = 50


@dataclass(frozen=True)
class ForecastRow:
    """What to expect once `budget` is spent, or the campaign has ended short of it.

    `figures` has `spent` (cents), `answers`, `rounds`, `hours` and `found`, and the job's own estimates.
    Each is the median over the rehearsals, with a range that takes in all of them.
    A row with no answers has no estimates.
    """

    budget: Money
    figures: Mapping[str, Estimate]


@dataclass(frozen=True)
class Forecast:
    name: str
    budget: Money
    rows: Sequence[ForecastRow]
    notes: Sequence[str]
    job: str

    legend = (
        "Each figure is the median of the rehearsals. A count's range is where one more run should fall, "
        "and an estimate's is the 90% interval that the campaign would report, unchecked."
    )

    @property
    def expected(self) -> ForecastRow:
        """The row for the campaign's own budget, or the nearest that there is."""
        return min(self.rows, key=lambda row: abs(row.budget.cents - self.budget.cents))

    @property
    def columns(self) -> list[str]:
        figures = self.rows[-1].figures
        return [
            name for name in STYLES if name in figures and name != ("found" if has_codebook(figures) else "accuracy")
        ]

    @property
    def headings(self) -> list[str]:
        return [HEADINGS.get(name, name) for name in self.columns]

    @property
    def answer(self) -> str:
        """What the budget should bring, in a sentence."""
        row = self.expected
        value = {name: figure.value for name, figure in row.figures.items()}
        if has_codebook(row.figures):
            result = f"labels that are about {value['accuracy']:.0%} right"
        else:
            result = f"about {counted(value['found'], *FOUND.get(self.job, ('result',)))}"
        work = f"{counted(value['answers'], 'answer')} and {duration(value['hours'] * HOUR, of_work=True)} of work"
        return f"{row.budget} should bring {result}, from {work}"

    def cells(self, row: ForecastRow) -> list[str]:
        return [_with_range(row.figures[name], name) if name in row.figures else "-" for name in self.columns]

    def __str__(self) -> str:
        title = [f"{self.name}: {self.answer}.", "", "As the money is spent (* is the budget):"]
        return "\n".join([*title, *self._table(), "", *self._chart(), "", self.legend, *self.notes])

    def _label(self, row: ForecastRow) -> str:
        return f"{row.budget}{'*' if row.budget == self.budget else ' '}"

    def _table(self) -> Iterator[str]:
        """The result and the work are two tables, so that each fits in 80 columns."""
        header = ["spend ", *self.headings]
        lines = [header, *([self._label(row), *self.cells(row)] for row in self.rows)]
        widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
        work = header.index("answers")
        for part in (range(1, work), range(work, len(header))):
            if part.start > 1:
                yield ""
            for line in lines:
                yield "   ".join([line[0].rjust(widths[0]), *(line[at].ljust(widths[at]) for at in part)]).rstrip()

    def _chart(self) -> Iterator[str]:
        name = "recall" if "recall" in self.columns else self.columns[0]
        rows = [row for row in self.rows if name in row.figures]
        figures = [row.figures[name] for row in rows]
        start = min(figure.low for figure in figures)
        end = max(figure.upper for figure in figures)
        margin = max(len(self._label(row)) for row in self.rows)

        def place(value: float) -> int:
            return round((CHART_WIDTH - 1) * (value - start) / ((end - start) or 1))

        for row, figure in zip(rows, figures, strict=True):
            bar = [" "] * place(figure.low) + ["-"] * (place(figure.upper) - place(figure.low) + 1)
            bar[place(figure.value)] = "o"
            yield f"{self._label(row):>{margin}} |{''.join(bar)}"
        first, last = (format(value, STYLES[name]) for value in (start, end))
        yield f"{'':{margin}} +{'-' * CHART_WIDTH}"
        yield f"{'':{margin}}  {first}{name:^{CHART_WIDTH - len(first) - len(last)}}{last}"


def _with_range(figure: Estimate, name: str) -> str:
    value, low, high = (format(part, STYLES[name] if figure.upper else ".0f") for part in figure.numbers)
    if figure.high is None or name == "remaining":
        return f"at least {low}"
    return value if low == high else f"{value} ({low}-{high})"
