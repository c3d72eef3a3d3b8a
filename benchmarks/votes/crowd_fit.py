"""Fit the realistic crowd to the recorded Abt-Buy answers, and set its statistics beside theirs."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from itertools import islice
from pathlib import Path

import numpy as np
from scipy.optimize import minimize, minimize_scalar
from scipy.special import logsumexp, ndtr, ndtri, xlogy

from benchmarks.results import arguments, save, spread, table
from orchestrator.arrays import Floats, Ints
from orchestrator.inputs.tables import read_table
from orchestrator.questions import Question
from orchestrator.simulation.voters import VoterPopulation, voters
from orchestrator.votes.annotations import Annotations

SEEDS = range(10)
SPAMMER_SIGNAL = 0.1  # a spammer's sensitivity and specificity add up to less than 1 plus this
HABIT_BOUNDS = (0.25, 0.75)  # spammers say mostly no, either, or mostly yes
REGULAR = 100  # answers, enough to measure one worker's rates
NODES, WEIGHTS = np.polynomial.hermite_e.hermegauss(31)
LOG_WEIGHTS = np.log(WEIGHTS / WEIGHTS.sum())


@dataclass(frozen=True)
class Study:
    """Annotations with their truth. It also serves as the simulated crowd's `Truth`."""

    annotations: Annotations
    truth: Ints
    workers: Sequence[str]

    def label(self, question: Question) -> int:
        return int(self.truth[int(question.key)])

    def precision(self, question: Question) -> float:
        raise ValueError("no rule votes were recorded")

    def confusion(self) -> Ints:
        """Counts by worker, truth and answer."""
        cell = self.annotations.worker * 4 + self.truth[self.annotations.item] * 2 + self.annotations.label
        return np.bincount(cell, minlength=4 * len(self.workers)).reshape(-1, 2, 2)

    def rates(self) -> Floats:
        """Each worker's specificity and sensitivity, kept off 0 and 1."""
        counts = self.confusion() + 0.25
        return counts.diagonal(axis1=1, axis2=2) / counts.sum(2)


def recorded(data: Path) -> Study:
    answers = read_table(data / "abt_buy" / "recorded.csv")
    matches = {" ".join(row) for row in read_table(data / "abt_buy" / "truth.csv").rows}
    pairs, item = np.unique([" ".join(row[:2]) for row in answers.rows], return_inverse=True)
    workers, worker = np.unique(answers.column("worker"), return_inverse=True)
    annotations = Annotations(item, worker, np.array(answers.flags("label")), len(pairs))
    return Study(annotations, np.array([pair in matches for pair in pairs], dtype=int), workers.tolist())


def simulated(real: Study, seed: int) -> Study:
    """Three answers to each of the recorded pairs, from the realistic crowd."""
    crowd = voters(real, None, seed)
    questions = [Question("tuple", str(item), 1) for item in range(len(real.truth))]
    asked = [(question, name) for question in questions for name in islice(crowd.arrivals([question]), 3)]
    workers, worker = np.unique([name for _, name in asked], return_inverse=True)
    label = np.array([crowd.reply(name, question).value for question, name in asked])
    annotations = Annotations(np.arange(len(asked)) // 3, worker, label, len(questions))
    return Study(annotations, real.truth, workers.tolist())


def fit(study: Study) -> VoterPopulation:
    counts = study.confusion()
    answers, yes = counts.sum((1, 2)), counts[:, :, 1].sum(1)
    spammer = (study.rates().sum(1) < 1 + SPAMMER_SIGNAL) & (answers >= REGULAR / 2)
    habits = [spammer & (np.digitize(yes / answers, HABIT_BOUNDS) == habit) for habit in range(3)]
    skill, skill_spread, bias, bias_spread = fit_traits(counts[~spammer])
    return VoterPopulation(
        workers=len(answers),
        activity_spread=fit_activity(answers),
        skill=skill,
        skill_spread=skill_spread,
        bias=bias,
        bias_spread=bias_spread,
        shared_error=(fit_shared_error(study, spammer, 0), fit_shared_error(study, spammer, 1)),
        spammers=tuple((answers[of].sum() / answers.sum(), yes[of].sum() / answers[of].sum()) for of in habits),
    )


def fit_activity(answers: Ints) -> float:
    """The lognormal spread at which the work is shared out most as it was."""
    shares = np.cumsum(np.sort(answers)) / answers.sum()
    quantiles = ndtri((np.arange(len(answers)) + 0.5) / len(answers))

    def gap(sigma: float) -> float:
        activity = np.exp(sigma * quantiles)
        return ((np.cumsum(activity) / activity.sum() - shares) ** 2).sum()

    return minimize_scalar(gap, bounds=(0, 3)).x


def fit_traits(counts: Ints) -> Floats:
    """Normal skill and bias by marginal likelihood, each worker weighed by their number of answers."""
    skill, bias = (axis.ravel() for axis in np.meshgrid(np.linspace(-1, 3, 81), np.linspace(-3, 4, 141)))
    right = ndtr([skill + bias, skill - bias])
    chances = np.array([[right[0], 1 - right[0]], [1 - right[1], right[1]]])
    likelihood = xlogy(counts[..., None], chances).sum((1, 2))

    def loss(guess: Floats) -> float:
        density = -(((skill - guess[0]) / guess[1]) ** 2 + ((bias - guess[2]) / guess[3]) ** 2) / 2
        return -np.average(logsumexp(likelihood + density, 1), weights=counts.sum((1, 2))) + logsumexp(density)

    return minimize(loss, [1, 0.5, 0.5, 0.5]).x


def fit_shared_error(study: Study, spammer: Ints, truth: int) -> float:
    """The item's part in the noise, by marginal likelihood, given each worker's own rate."""
    annotations = study.annotations
    use = (study.truth[annotations.item] == truth) & ~spammer[annotations.worker]
    margin = ndtri(study.rates()[annotations.worker[use], truth])
    sign = np.where(annotations.label[use] == truth, 1, -1)

    def loss(shared: float) -> float:
        chances = ndtr(sign * (margin - np.sqrt(shared) * NODES[:, None]) / np.sqrt(1 - shared))
        by_item = [np.bincount(annotations.item[use], np.log(chance + 1e-300)) for chance in chances]
        return -logsumexp(np.transpose(by_item) + LOG_WEIGHTS, 1).sum()

    return minimize_scalar(loss, bounds=(0, 0.9)).x


def statistics(study: Study) -> dict[str, float]:
    counts, tally, match = study.confusion(), study.annotations.tally(), study.truth == 1
    pooled, answers = counts.sum(0), counts.sum((1, 2))
    won = tally[:, 1] > tally[:, 0]
    regulars = study.rates()[answers >= REGULAR]
    return {
        "Answers right on matches": pooled[1, 1] / pooled[1].sum(),
        "Answers right on non-matches": pooled[0, 0] / pooled[0].sum(),
        "F1 of the majority": 2 * (won & match).sum() / (won.sum() + match.sum()),
        "Matches that everyone missed": np.mean(tally[match, 1] == 0),
        "Matches that everyone found": np.mean(tally[match, 0] == 0),
        "Non-matches that everyone refused": np.mean(tally[~match, 1] == 0),
        "Non-matches that a majority accepted": np.mean(won[~match]),
        "Regular workers' median sensitivity": np.median(regulars[:, 1]),
        "Regular workers' median specificity": np.median(regulars[:, 0]),
        "The ten busiest workers' share": np.sort(answers)[-10:].sum() / answers.sum(),
    }


def main() -> None:
    options = arguments(__doc__).parse_args()
    real = recorded(options.data)
    for name, value in asdict(fit(real)).items():
        print(f"{name} = {np.round(value, 2).tolist()}")
    runs = [statistics(simulated(real, seed)) for seed in SEEDS]
    rows = [(name, f"{value:.3f}", spread([run[name] for run in runs])) for name, value in statistics(real).items()]
    section = f"""## The realistic crowd beside the recorded one

`python -m benchmarks.votes.crowd_fit --data DIR` fits the realistic crowd's parameters to the recorded MTurk
answers on Abt-Buy, then has it answer the same pairs three times each ({len(SEEDS)} seeds). Regular workers
gave at least {REGULAR} answers. The recording has no times, drop-outs or rule votes, so those are assumed.
A simulated item is hard at random, whereas a real one tends to be hard for a model too.

{table(["Statistic", "Recorded", "Simulated"], rows)}"""
    save("votes.crowd_fit", section=section)


if __name__ == "__main__":
    main()
