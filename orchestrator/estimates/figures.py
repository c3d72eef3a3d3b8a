"""Accuracy, precision, recall and shares of the exported result, in which the owner's labels count as right."""

from dataclasses import replace
from typing import Literal

import numpy as np

from orchestrator.arrays import Bools, Floats, Ints
from orchestrator.estimates import design_based, model_based
from orchestrator.estimates.design_based import Labels
from orchestrator.estimates.population import Mistakes, ReviewPopulation
from orchestrator.questions import Estimate

REACH = 10.0  # an error that the crowd shares may hide rows of a class among this many times as many as it has
SPARSE_REACH = 0.5, 1.0  # the same for false matches and for missed ones, which the records themselves give away
SPARSE_ALLOWANCE = 0.02  # of the matches: what the model may miss without a sign of doubt


class Figures:
    def __init__(self, population: ReviewPopulation, labels: Labels, answers: int) -> None:
        self._population, self._labels, self._answers = population, labels, answers
        self._unchecked = population.size * (labels.final < 0)
        self._rows = float(population.size.sum())
        self.basis: Literal["model", "review"] = (
            "review" if labels.stands_for.any() or (self._rows and not self._unchecked.any()) else "model"
        )
        self._counted: dict[int, tuple[float, Mistakes, Mistakes]] = {}

    def accuracy(self) -> Estimate:
        population = self._population
        rarer = self._rows - (population.size @ population.posterior).max()
        wrong = self._labels.final != population.predicted
        count = self._mistakes(np.ones(len(wrong), bool), wrong, population.doubt, rarer)
        return self._estimate(*(1 - part / self._rows for part in (count.value, count.many, count.few)))

    def precision(self, label: int = 1) -> Estimate:
        found, false, _ = self._count(label)
        if not found:
            return Estimate(0.0, 0.0, 1.0, basis=self.basis)
        return self._estimate(*(1 - part / found for part in (false.value, false.many, false.few)))

    def recall(self, label: int = 1) -> Estimate:
        """Among the units: it knows of nothing that is not one."""
        found, false, missed = self._count(label)
        if not found:
            return Estimate(0.0, 0.0, 1.0, basis=self.basis)
        cases = (false.value, missed.value), (false.many, missed.many), (false.few, missed.few)
        return self._estimate(*((found - wrong) / np.maximum(found - wrong + lost, 1e-9) for wrong, lost in cases))

    def total(self, label: int = 1) -> Estimate:
        """The rows that truly have a class."""
        return self._estimate(*self._totals(label), digits=0)

    def shares(self) -> list[Estimate]:
        """Each class's share of the rows. They add up to 1."""
        totals = [self._totals(label) for label in range(self._population.posterior.shape[1])]
        whole = sum(value for value, _, _ in totals)
        return [self._estimate(value / whole, low / self._rows, high / self._rows) for value, low, high in totals]

    def within(self, units: Ints, size: Floats) -> "Figures":
        """For a group, which has `size` rows of each of these units."""
        part = Figures(replace(self._population.only(units), size=size), self._labels.only(units), self._answers)
        part.basis = self.basis
        return part

    def _totals(self, label: int) -> tuple[float, Floats, Floats]:
        found, false, missed = self._count(label)
        return found - false.value + missed.value, found - false.many + missed.few, found - false.few + missed.many

    def _count(self, label: int) -> tuple[float, Mistakes, Mistakes]:
        """The rows exported with a class, those of them that are wrong, and those of the class that are missed."""
        if label not in self._counted:
            population, final = self._population, self._labels.final
            given, chance = population.predicted == label, population.posterior[:, label]
            found = float(population.size @ np.where(final < 0, given, final == label))
            rows = max(found, float(population.size @ chance))
            self._counted[label] = (
                found,
                self._mistakes(given, final != label, 1 - chance, rows),
                self._mistakes(~given, final == label, chance, rows),
            )
        return self._counted[label]

    def _mistakes(self, among: Bools, wrong: Bools, doubt: Floats, class_rows: float) -> Mistakes:
        units, sparse = np.flatnonzero(among), self._population.sparse
        unchecked, doubt = self._unchecked[units], doubt[units]
        random = np.random.default_rng([len(units), int(unchecked.sum())])
        unmatched = sparse and not self._population.predicted[units].all()
        if self.basis == "model" or not unchecked.any():
            at_risk = (SPARSE_REACH[unmatched] if sparse else REACH) * class_rows
            return model_based.mistakes(float(unchecked @ doubt), unchecked.sum(), at_risk, self._answers, random)
        labels, band = self._labels.only(units), design_based.bands(doubt, self._population.chance[units])
        allowance = 1 + SPARSE_ALLOWANCE * class_rows if unmatched else None
        return design_based.mistakes(labels, band, self._population.size[units], wrong[units], doubt, allowance, random)

    def _estimate(
        self, value: float | Floats, low: float | Floats, high: float | Floats, *, digits: int = 4
    ) -> Estimate:
        value, scale = round(float(value), digits), 10**digits
        least = float(np.floor(np.quantile(low, 0.05) * scale + 1e-6) / scale)
        most = float(np.ceil(np.quantile(high, 0.95) * scale - 1e-6) / scale)
        return Estimate(value, min(value, least), max(value, most), basis=self.basis)
