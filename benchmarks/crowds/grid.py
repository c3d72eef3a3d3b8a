"""Every cell of the grid, against the result with no answers and a plain majority of the same answers."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from benchmarks.crowds.cells import ROUNDS, Cell, Played, cells, play
from benchmarks.results import arguments, save, seeds_of, table
from orchestrator.arrays import Bools, Floats
from orchestrator.questions import AnswerLog

CHECKPOINTS = 2, 4, ROUNDS
UNDER_NO_ANSWERS, UNDER_MAJORITY, MOST_FALSE = 0.005, 0.01, 2  # the targets
UNSEEN = "follows likeness, leans to yes", "many spammers", "two coders", "sentiment", "zencrowd"
WORST = 5
LEGEND = """Our F1 / that of a plain majority of the same answers; where nothing is true, the false yeses.
Misses are in bold. A crowd named after a set of votes is that set's real answers, moved to tuples of the same true
class. "Mirrored" exchanges yes and no. Crowds marked † were first run after the model's settings were fixed.
"""


@dataclass(frozen=True)
class Result:
    """Means over the seeds. A score is F1, or where nothing is true the number of false yeses."""

    cell: Cell
    any_true: bool
    unaided: float
    answers: Floats  # these three at each checkpoint
    ours: Floats
    majority: Floats
    stops: int  # the seeds in which the crowd was found to add nothing

    @property
    def shortfall(self) -> Floats:
        """By how much each checkpoint misses its target, if above 0."""
        if not self.any_true:
            return self.ours - MOST_FALSE
        return np.maximum(self.unaided - UNDER_NO_ANSWERS, self.majority - UNDER_MAJORITY) - self.ours

    def row(self) -> list[str]:
        digits, missed = 3 if self.any_true else 1, self.shortfall > 0
        scores = [f"{a:.{digits}f} / {b:.{digits}f}" for a, b in zip(self.ours, self.majority, strict=True)]
        return [
            str(self.cell) + " †" * (self.cell.crowd in UNSEEN),
            f"{self.unaided:.{digits}f}",
            *(f"**{each}**" if miss else each for each, miss in zip(scores, missed, strict=True)),
            f"{self.answers[-1]:,.0f}" + f", {self.stops} stopped" * (self.stops > 0),
        ]


def score(played: Played, found: Bools) -> float:
    true = played.truth.sum() + played.missing
    return float(2 * (found @ played.truth) / (found.sum() + true) if true else found.sum())


def measure(cell: Cell, data: Path, seeds: Sequence[int]) -> Result:
    scores, stops = [], 0
    for seed in seeds:
        played = play(cell, data, seed)
        for last_round in CHECKPOINTS:
            labelling = played.job.strategy.labelling(played.until(last_round))
            found, (no, yes) = labelling.probability > 0.5, labelling.tally.T
            voted = np.where(no == yes, found, yes > no)
            scores.append([labelling.tally.sum(), score(played, found), score(played, voted)])
        stops += bool(labelling.notes)
    unaided = score(played, played.job.strategy.labelling(AnswerLog()).probability > 0.5)
    means = np.reshape(scores, (len(seeds), len(CHECKPOINTS), -1)).mean(axis=0).T
    return Result(cell, bool(played.truth.any()), unaided, *means, stops)


def summary(results: Sequence[Result]) -> dict[str, object]:
    """Counts of the cells that miss a target at any checkpoint, and the cells that lose most."""
    scored, empty = ([each for each in results if each.any_true == some] for some in (True, False))
    losses = [
        {"cell": str(each.cell), "round": CHECKPOINTS[at], "answers": each.answers[at], "unaided": each.unaided}
        | {"ours": each.ours[at], "majority": each.majority[at]}
        for each in sorted(scored, key=lambda each: -each.shortfall.max())[:WORST]
        for at in [each.shortfall.argmax()]
    ]
    return {
        "cells": len(scored),
        "margins": [UNDER_NO_ANSWERS, UNDER_MAJORITY],
        "harmed": sum(each.ours.min() < each.unaided - UNDER_NO_ANSWERS for each in scored),
        "outvoted": sum((each.ours < each.majority - UNDER_MAJORITY).any() for each in scored),
        "at_the_end": sum(each.shortfall[-1] > 0 for each in scored),
        "worst": losses,
        "false_yeses": {str(each.cell): [each.ours[-1], each.majority[-1]] for each in empty},
    }


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("--only", default="", help="a regular expression for the cells' names; nothing is saved")
    options = parser.parse_args()
    chosen = (cell for cell in cells() if re.search(options.only, str(cell)))
    results = [measure(cell, options.data, seeds_of(options)) for cell in chosen]
    columns = ["Cell", "No answers", *(f"Round {each}" for each in CHECKPOINTS), "Answers"]
    print(LEGEND, table(columns, map(Result.row, results)), sep="\n")
    if not options.only:
        save("crowds.grid", seeds=options.seeds, rounds=ROUNDS, **summary(results))


if __name__ == "__main__":
    main()
