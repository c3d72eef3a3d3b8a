"""Between a job's questions and the statistics: the checking sample, its weights, and cross-fitted predictions."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from orchestrator.arrays import Bools, Floats, Ints
from orchestrator.estimates.design_based import Labels
from orchestrator.estimates.figures import Figures
from orchestrator.estimates.population import ReviewPopulation
from orchestrator.estimates.sampling import draw
from orchestrator.jobs.base import Job
from orchestrator.questions import AnswerLog, Draw, Json, Question
from orchestrator.sheets import Sheet

FOLDS = 5
LEAST_FOR_OTHERS = 0.25  # of a draw's weight, so that it still counts when the sample is most of the data


@dataclass(frozen=True)
class Review:
    """One job's result for one log, as units that the owner could check."""

    log: AnswerLog
    population: ReviewPopulation
    predict: Callable[[AnswerLog], Floats]  # the population's posterior, given another log
    question: Callable[[int], Question]
    index: Callable[[Question], int | None]
    known: Ints  # each unit's class in `known`, or -1
    classes: Sequence[Json] = (0, 1)
    arrival: Ints | int = 0  # the number of answers that had come in when each unit first appeared
    rows: Ints | None = None  # in a column for each unit, which of `Job.rows` it is made of

    def draw(self, count: int, seed: int) -> list[Draw]:
        log, units, random = self.log, self._free(), np.random.default_rng([seed, len(self.log.sample)])
        chosen, chances = draw(self.population.only(units), count, random)
        return [
            Draw(self.question(at), chance, len(log.sample), len(log.final), len(log.answers))
            for at, chance in zip(units[chosen].tolist(), chances.tolist(), strict=True)
        ]

    def most_doubtful(self, count: int) -> list[Question]:
        units = self._free()
        return list(
            map(self.question, units[np.argsort(-self.population.doubt[units], kind="stable")[:count]].tolist())
        )

    def estimator(self) -> Callable[[AnswerLog], Figures]:
        """A label given later is scored against the prediction made now, which cannot have seen it."""
        population = self._cross_fitted if self.log.sample else self.population
        return lambda log: Figures(population, self._labels(log), len(log.answers))

    def figures(self) -> Figures:
        return self.estimator()(self.log)

    def sheets(self, job: Job) -> Mapping[str, Sheet]:
        """reviewed.csv, once there is a label. One from outside the sample has no sampling probability."""
        if not self.log.final:
            return {}
        population, weights, rows = self._cross_fitted, self._weights(_done(self.log)), []
        for at, question in self._units(list(self.log.final)).items():
            predicted = int(population.predicted[at])
            probability = round(float(population.posterior[at, 1 if self.classes == (0, 1) else predicted]), 4)
            chance = min(1.0, float(f"{1 / weights[at]:.6g}")) if at in weights else ""
            label, size = self.log.final[question], int(population.size[at])
            rows.append((*job.ids(question), label, self.classes[predicted], probability, chance, size))
        columns = (*job.id_columns, "label", "predicted", "probability", "sampling_probability", "rows")
        return {"reviewed.csv": Sheet(columns, rows)}

    @cached_property
    def _cross_fitted(self) -> ReviewPopulation:
        """Each reviewed unit is predicted from a log without its fold's labels."""
        posterior, reviewed = self.population.posterior.copy(), list(self._units(list(self.log.final)))
        for fold in range(min(FOLDS, len(reviewed))):
            held_out = set(reviewed[fold::FOLDS])
            rest = {
                question: label for question, label in self.log.final.items() if self.index(question) not in held_out
            }
            posterior[list(held_out)] = self.predict(replace(self.log, final=rest))[list(held_out)]
        return replace(self.population, posterior=posterior)

    def _free(self) -> Ints:
        """The units that are neither decided nor drawn."""
        free = self.known < 0
        free[list(self._units([*self.log.final, *(each.question for each in self.log.sample)]))] = False
        return np.flatnonzero(free)

    def _units(self, questions: Sequence[Question]) -> dict[int, Question]:
        return {at: question for question in questions if (at := self.index(question)) is not None}

    def _weights(self, done: Sequence[Draw]) -> Mapping[int, float]:
        """How many units each of these draws stands for, itself included: Des Raj's estimator, batch by batch.

        Every draw estimates the units that its batch could pick, and takes those of earlier batches as seen.
        """
        drawn = [(at, each) for each in done if (at := self.index(each.question)) is not None]
        units = np.array([at for at, _ in drawn], np.int64)
        batch, chance = np.array([(each.batch, each.chance) for _, each in drawn]).reshape(-1, 2).T
        draws, afterwards = np.zeros((2, len(drawn)))
        for could, group in self._reach(done, units):
            draws += (could | np.isin(batch, [each.batch for each in group])) * len(group)
            afterwards += could * (len(group) - np.sort([each.batch for each in group]).searchsorted(batch, "right"))
        return dict(zip(units.tolist(), ((1 / chance + afterwards) / draws).tolist(), strict=True))

    def _reach(self, draws: Sequence[Draw], units: Ints) -> Iterator[tuple[Bools, list[Draw]]]:
        """The draws in groups, each with those of the units that existed for it. The others had no chance."""
        groups, arrival = defaultdict(list), np.broadcast_to(self.arrival, self.known.shape)[units]
        latest = np.max(self.arrival, initial=0)
        for each in draws:
            groups[min(each.answers, latest), each.among].append(each)
        for (answers, among), group in groups.items():
            could = arrival <= answers
            if among and self.rows is not None:
                could &= np.frombuffer(among, bool)[self.rows[:, units]].all(axis=0)
            yield could, group

    def _labels(self, log: AnswerLog) -> Labels:
        final, (stands_for, exposure, chances, skipped) = self.known.copy(), np.zeros((4, len(self.known)))
        done, weights, outside = _done(log), self._weights(_reached(log)), {}
        skipped[list(weights)] = list(weights.values())
        for place, (question, label) in enumerate(log.final.items()):
            if (at := self.index(question)) is None or label not in self.classes:
                continue
            final[at] = self.classes.index(label)
            if at in weights:
                stands_for[at] = max(weights[at] - 1, LEAST_FOR_OTHERS * weights[at])
            elif self.known[at] < 0:
                outside[at] = place
        for could, group in self._reach(done, np.arange(len(final))):
            chances += could * len(group)
            before = np.sort([each.labels for each in group]).searchsorted(list(outside.values()), "right")
            exposure[list(outside)] += could[list(outside)] * before
        covered = chances / len(done) if done else np.ones(len(final))
        return Labels(final, stands_for, exposure / np.maximum(chances, 1), covered, skipped * (final < 0))


def _done(log: AnswerLog) -> list[Draw]:
    return [each for each in log.sample if each.question in log.final]


def _reached(log: AnswerLog) -> list[Draw]:
    """Each batch up to its last label. Those among them with no label were skipped."""
    last = {each.batch: place for place, each in enumerate(log.sample) if each.question in log.final}
    return [each for place, each in enumerate(log.sample) if place <= last.get(each.batch, -1)]
