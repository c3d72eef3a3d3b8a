"""Sets of votes with their truth: the public ones, and generated ones in shapes that those lack."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from orchestrator.arrays import Floats, Ints
from orchestrator.inputs.tables import read_table
from orchestrator.votes.annotations import Annotations

UNKNOWN = -1


@dataclass(frozen=True)
class VoteSet:
    annotations: Annotations
    truth: Ints  # a class for each item, or UNKNOWN

    def score(self, probability: Floats) -> tuple[float, float, float]:
        """Accuracy, Brier score and the mean probability of the label given, on items with a truth."""
        known = self.truth != UNKNOWN
        truth, probability = self.truth[known], probability[known]
        misses = probability - np.eye(self.annotations.classes)[truth]
        return np.mean(probability.argmax(1) == truth), np.mean((misses**2).sum(1)), probability.max(1).mean()

    def thinned(self, per_item: int, seed: int) -> "VoteSet":
        """The same items, with no more than so many of their answers, drawn at random."""
        annotations = self.annotations
        order = np.lexsort((np.random.default_rng(seed).random(len(annotations.item)), annotations.item))
        item = annotations.item[order]
        kept = order[np.arange(len(item)) - np.searchsorted(item, item) < per_item]
        fewer = replace(
            annotations, item=annotations.item[kept], worker=annotations.worker[kept], label=annotations.label[kept]
        )
        return VoteSet(fewer, self.truth)


def public_sets(data: Path) -> dict[str, VoteSet]:
    return {folder.name: _read(folder / "answers.csv", "task") for folder in sorted((data / "votes").iterdir())}


def text_set(folder: Path) -> VoteSet:
    return _read(folder / "recorded.csv", "id")


def _read(path: Path, key: str) -> VoteSet:
    """Where a worker answered a task twice, the first answer stands."""
    answers, truths = read_table(path), read_table(path.with_name("truth.csv"))
    (tasks, item), (workers, worker), (labels, label) = (
        np.unique(answers.column(name), return_inverse=True) for name in (key, "worker", "label")
    )
    first = np.sort(np.unique(item * len(workers) + worker, return_index=True)[1])
    known = dict(zip(truths.column(key), np.searchsorted(labels, truths.column("label")), strict=True))
    annotations = Annotations(item[first], worker[first], label[first], len(tasks), len(labels))
    return VoteSet(annotations, np.array([known.get(task, UNKNOWN) for task in tasks]))


@dataclass(frozen=True)
class Shape:
    """A recipe for a generated set."""

    items: int
    workers: int
    per_item: int
    classes: int
    crowd: str  # a key of CROWDS
    skew: float = 1.0  # each class is this much as common as the one before

    def generate(self, seed: int) -> VoteSet:
        rng = np.random.default_rng(seed)
        shares = self.skew ** np.arange(self.classes)
        truth = rng.choice(self.classes, self.items, p=shares / shares.sum())
        activity = rng.lognormal(0, 1.5, self.workers)
        drawn = rng.choice(self.workers, (self.items, self.per_item), p=activity / activity.sum())
        pairs = np.unique(np.arange(self.items)[:, None] * self.workers + drawn)
        item, worker = np.divmod(pairs, self.workers)
        label = CROWDS[self.crowd](self, rng, truth, item, worker)
        return VoteSet(Annotations(item, worker, label, self.items, self.classes), truth)


def _independent(shape: Shape, rng: np.random.Generator, truth: Ints, item: Ints, worker: Ints) -> Ints:
    """Dawid and Skene's own model: a free confusion matrix for each worker."""
    guesses = rng.dirichlet(np.ones(shape.classes), (shape.workers, shape.classes))
    knows = rng.random(len(item)) < rng.beta(2, 2, shape.workers)[worker]
    guess = (guesses[worker, truth[item]].cumsum(1) < rng.random((len(item), 1))).sum(1)
    return np.where(knows, truth[item], guess)


def _ordinal(shape: Shape, rng: np.random.Generator, truth: Ints, item: Ints, worker: Ints) -> Ints:
    """Grades on a scale, by workers who are each harsh or mild, timid or extreme, steady or erratic."""
    middle = (shape.classes - 1) / 2
    merit = truth - middle + rng.normal(0, 0.3, shape.items)
    shift, stretch = rng.normal(0.2, 0.5, shape.workers), rng.normal(0.9, 0.25, shape.workers)
    noise = rng.lognormal(-0.3, 0.6, shape.workers)[worker] * rng.normal(size=len(item))
    grade = middle + stretch[worker] * merit[item] + shift[worker] + noise
    return np.clip(np.rint(grade), 0, shape.classes - 1).astype(int)


def _perceiving(shape: Shape, rng: np.random.Generator, truth: Ints, item: Ints, worker: Ints) -> Ints:
    """Some classes look alike, some items look like another class, and a fifth of workers don't look."""
    likeness = rng.exponential(0.4, (shape.classes, shape.classes))
    np.fill_diagonal(likeness, 1.5 + np.log(shape.classes) / 2)
    looks = likeness[truth] + rng.normal(0, 0.6, (shape.items, shape.classes))
    sight = rng.lognormal(0.1, 0.4, shape.workers) * (rng.random(shape.workers) > 0.2)
    taste = rng.normal(0, 0.6, (shape.workers, shape.classes))
    appeal = sight[worker, None] * looks[item] + taste[worker]
    return (appeal + rng.gumbel(size=appeal.shape)).argmax(1)


CROWDS = {"independent": _independent, "ordinal": _ordinal, "perceiving": _perceiving}

SHAPES = {
    "independent, 2 classes": Shape(2000, 60, 5, 2, "independent"),
    "independent, 6 classes, busy workers": Shape(5000, 20, 6, 6, "independent"),
    "ordinal, 5 grades": Shape(2500, 170, 6, 5, "ordinal"),
    "ordinal, 4 skewed grades": Shape(6000, 500, 5, 4, "ordinal", skew=0.5),
    "4 classes, few workers": Shape(600, 27, 12, 4, "perceiving"),
    "10 classes": Shape(700, 44, 5, 10, "perceiving"),
    "50 classes": Shape(3000, 200, 5, 50, "perceiving", skew=0.95),
    "5 classes, sparse workers": Shape(300, 900, 6, 5, "perceiving", skew=0.7),
    "2 classes, sparse workers": Shape(2000, 4000, 3, 2, "perceiving"),
    "2 classes, one rare": Shape(5000, 100, 5, 2, "perceiving", skew=0.05),
    "5 classes, skewed": Shape(5000, 300, 5, 5, "perceiving", skew=0.35),
    "40 items": Shape(40, 12, 5, 2, "perceiving"),
}
