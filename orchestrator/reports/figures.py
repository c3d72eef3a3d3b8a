"""Estimates in words, the same in `status`, the report and the review page."""

from collections.abc import Mapping
from dataclasses import dataclass

from orchestrator.money import SYMBOLS
from orchestrator.questions import Estimate

SHARES = ("accuracy", "precision", "recall", "share", "real")  # by the first word of an estimate's name
TITLES = {  # other estimates go by their names
    "real": "share of the rows that are real",
    "matches": "number of true matches",
    "next_10": "new entities for another {}10",
    "share": "share of yes",
    "alpha": "Krippendorff's alpha",
}


@dataclass(frozen=True)
class Figure:
    name: str
    title: str
    value: str
    interval: str
    checked: bool  # against the owner's sample
    true: str | None  # in a dry run that has a truth file
    bar: tuple[float, float]  # the interval's place on a scale from 0 to 1

    def words(self, *remarks: str) -> str:
        """The value, then the interval and any remarks in brackets."""
        lead = f"{self.value} (" if self.name == "remaining" else f"about {self.value} (90% interval "
        return f"{lead}{', '.join([self.interval, *remarks])})"


def is_share(name: str) -> bool:
    return name.startswith(SHARES)


def has_codebook(estimates: Mapping[str, Estimate]) -> bool:
    """Then nothing is "found", and accuracy is the measure of progress."""
    return "accuracy" in estimates and "recall" not in estimates


def figures(
    estimates: Mapping[str, Estimate], truth: Mapping[str, float], share: str = ".1%", currency: str = "USD"
) -> list[Figure]:
    """`share` is the format of those that lie between 0 and 1."""
    shown = []
    for name, each in estimates.items():
        kind, *variable = name.partition(" for ")
        style = share if is_share(name) else ".2f" if kind == "alpha" else ",.0f"
        value, low, high = (_written(number, style) for number in (each.value, each.low, each.upper))
        scale = 1 if is_share(name) else 2 * each.value or 1
        interval = f"{low} or more" if each.high is None else f"{low} to {high}"
        if kind == "remaining":  # the answers can't say how many are too rare to have come up
            value, interval = f"at least {low}", "no upper bound" if each.high is None else f"at most {high}"
        shown.append(
            Figure(
                name,
                "".join([TITLES[kind].format(SYMBOLS[currency]) if kind in TITLES else kind, *variable]),
                value,
                interval,
                each.basis == "review",
                _written(truth[name], style) if name in truth else None,
                (min(1, each.low / scale), min(1, each.upper / scale)),
            )
        )
    return shown


def _written(number: float, style: str) -> str:
    """A percentage is rounded before it is multiplied, or 0.8875 would be 0.887 in one place and 88.8% in another."""
    return format(round(number, 3) if style == ".1%" else number, style)
