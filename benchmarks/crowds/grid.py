"""Every cell of the grid, against the result with no answers and a plain majority of the same answers."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from benchmarks.crowds.cells import ROUNDS, Cell, Played, cells, play
from benchmarks.results import arguments, publish, table
from orchestrator.arrays import Bools, Floats
from orchestrator.questions import AnswerLog

CHECKPOINTS = 2, 4, ROUNDS
UNDER_NO_ANSWERS, UNDER_MAJORITY, MOST_FALSE = 0.005, 0.01, 2  # the targets
UNSEEN = "follows likeness, leans to yes", "many spammers", "two coders", "sentiment", "zencrowd"


@dataclass(frozen=True)
class Result:
    """Means over the seeds. A score is F1, or where nothing is true the number of false yeses."""

    cell: Cell
    any_true: bool
    unaided: float
    answers: Floats  # these three at each checkpoint
    ours: Floats
    majority: Floats
    reversed_answers: int  # in all seeds, at the end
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
    scores, reversed_answers, stops = [], 0, 0
    for seed in seeds:
        played = play(cell, data, seed)
        for last_round in CHECKPOINTS:
            labelling = played.job.strategy.labelling(played.until(last_round))
            found, (no, yes) = labelling.probability > 0.5, labelling.tally.T
            voted = np.where(no == yes, found, yes > no)
            scores.append([labelling.tally.sum(), score(played, found), score(played, voted)])
        reversed_answers += np.count_nonzero(found != voted)
        stops += bool(labelling.notes)
    unaided = score(played, played.job.strategy.labelling(AnswerLog()).probability > 0.5)
    means = np.reshape(scores, (len(seeds), len(CHECKPOINTS), -1)).mean(axis=0).T
    return Result(cell, bool(played.truth.any()), unaided, *means, reversed_answers, stops)


def report(results: Sequence[Result], seeds: int) -> str:
    columns = ["Cell", "No answers", *(f"Round {each}" for each in CHECKPOINTS), "Answers"]
    scored = sorted((each for each in results if each.any_true), key=lambda each: -each.shortfall.max())
    missing = [each for each in scored if each.shortfall.max() > 0]
    harmed = sum(each.ours.min() < each.unaided - UNDER_NO_ANSWERS for each in scored)
    outvoted = sum((each.ours < each.majority - UNDER_MAJORITY).any() for each in scored)
    unseen = [each.shortfall.max() <= 0 for each in scored if each.cell.crowd in UNSEEN]
    flawless = [each.reversed_answers for each in results if each.cell.crowd == "one flawless coder"]
    met = [each.row() for each in results if each.any_true and each.shortfall.max() <= 0]
    return f"""
## The worst case: a grid of crowds

`python -m benchmarks.crowds.grid --data DIR`. Each cell is a small job and a crowd, played for {ROUNDS} rounds and
scored after three of them: our F1 / that of a plain majority of the same answers, as the mean of {seeds} seeds. The
majority keeps our label where it has no answer or a tie. With so few seeds, a gap of 0.02 can be luck.

- **Data.** `linking`, `duplicates` and `no matches` are generated. `Spouse`, `book` and `cause` are samples of 200 to
  1,000 items, and a percentage is the share that is true.
- **Recorded** crowds are replayed whole, with a random half of their workers, or with the half that says the fewest
  false yeses. A crowd named after a set of votes is that set's real answers, moved to tuples of the same true class.
  "Mirrored" exchanges yes and no.
- The other crowds are **simulated**: each seed draws one from its family's ranges in `testbed/crowd_families.py`.
  Crowds marked † were first run after the model's settings were fixed.

The targets are at most {UNDER_NO_ANSWERS} under the F1 with no answers, and {UNDER_MAJORITY} under the majority.
**{len(missing)} of {len(scored)} cells miss one at some budget**: {harmed} the first, and {outvoted} the second.
{sum(each.shortfall[-1] > 0 for each in scored)} miss at the full budget. Of those marked †, {sum(unseen)} of
{len(unseen)} meet both throughout. In the {len(flawless)} cells with one flawless coder, {sum(flawless)} answers were
reversed. "Stopped" counts the seeds in which the crowd was found to add nothing. Misses are in bold, worst first:

{table(columns, (each.row() for each in missing))}

Where nothing is true, the figure is the number of false yeses. The target is at most {MOST_FALSE}; 250 pairs cost $10.

{table(columns, (each.row() for each in results if not each.any_true))}

Answers alone can't settle two cases. A lone coder who misses true matches looks like a flawless coder on data that
fools the classifier, so their answers stand. And a crowd that says yes to half of the false items looks like a poor
crowd on data that has true ones. Both need labels from the owner.

<details><summary>The cells that meet both targets</summary>

{table(columns, met)}

</details>
"""


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("--seeds", type=int, default=2)
    parser.add_argument("--only", default="", help="a regular expression for the cells' names")
    options = parser.parse_args()
    chosen = (cell for cell in cells() if re.search(options.only, str(cell)))
    results = [measure(cell, options.data, range(1, options.seeds + 1)) for cell in chosen]
    publish("crowds", report(results, options.seeds), write=options.write and not options.only)


if __name__ == "__main__":
    main()
