"""A flawless owner reviews a campaign, many times over, and each interval is compared with the truth."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace

import numpy as np

from benchmarks.crowds.cells import Played
from orchestrator.arrays import Ints
from orchestrator.jobs.reviewing import Review
from orchestrator.questions import AnswerLog, Estimate, Question

LABELS = 100


@dataclass
class Record:
    """For each figure, a row for each draw: the truth, the estimate and its bounds."""

    rows: dict[str, list[tuple[float, ...]]] = field(default_factory=lambda: defaultdict(list))
    f1: list[float] = field(default_factory=list)

    def add(self, estimates: Mapping[str, Estimate], true: Mapping[str, float]) -> None:
        self.f1.append(true["f1"])
        for name in estimates.keys() & true.keys():
            self.rows[name].append((round(true[name], 4), *estimates[name].numbers))

    def held(self, name: str) -> float:
        true, _, low, high = np.transpose(self.rows[name])
        return float(np.mean((low <= true) & (true <= high)))

    def width(self, name: str) -> float:
        return float(np.mean([high - low for _, _, low, high in self.rows[name]]))


def review_of(played: Played, log: AnswerLog) -> Review:
    return played.job.review(played.job.strategy.labelling(log), log)


def truth_of(played: Played, review: Review) -> Ints:
    """For each unit. The grid's pairs that are no candidates count as false."""
    return np.pad(played.truth, (0, len(review.known) - len(played.truth)))


def labelled(played: Played, log: AnswerLog, questions: Iterable[Question]) -> AnswerLog:
    places = {question: played.job.problem.index(question) for question in questions}
    return replace(
        log, final={**log.final, **{q: 0 if at is None else int(played.truth[at]) for q, at in places.items()}}
    )


def true_figures(played: Played, review: Review) -> dict[str, float]:
    """Of the exported result, among the units. Precision and recall are left out where they are 0/0."""
    truth, size, exported = truth_of(played, review), review.population.size, review.population.predicted.copy()
    for question, label in review.log.final.items():
        exported[review.index(question)] = label
    right, found, true = size @ (exported * truth), size @ exported, size @ truth
    figures = {"accuracy": size @ (exported == truth) / size.sum(), "share": true / size.sum(), "matches": true}
    ratios = {name: right / whole for name, whole in (("precision", found), ("recall", true)) if whole}
    return figures | ratios | {"f1": 2 * right / max(1, found + true + played.missing)}


def reviewed(played: Played, draws: int, *, refit: bool) -> Record:
    """With `refit` the labels teach, and predictions are cross-fitted. Without, the predictions stay as they are."""
    record, before = Record(), review_of(played, played.log)
    for seed in range(draws):
        sample = before.draw(LABELS, seed)
        log = labelled(played, replace(played.log, sample=sample), (each.question for each in sample))
        after = review_of(played, log) if refit else replace(before, log=log)
        figures = after.figures() if refit else before.estimator()(log)
        record.add(played.job.estimates(figures), true_figures(played, after))
    return record
