"""A census with the population model fitted to it: what to ask next, and what remains."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from orchestrator.engines.crowdgather import remaining
from orchestrator.engines.crowdgather.adaptive import Planner
from orchestrator.engines.crowdgather.census import Census
from orchestrator.engines.crowdgather.forecast import Forecast
from orchestrator.engines.crowdgather.population import Likelihood
from orchestrator.engines.crowdgather.queries import Menu, Query
from orchestrator.engines.crowdgather.shares import Shares
from orchestrator.questions import Estimate, Prices, Summary

NEXT_CENTS = 1000
NEXT_LOG_VARIANCE = 0.02  # assumed, for the error of the forecast itself


class Survey:
    def __init__(self, census: Census, menu: Menu, seed: int, pending: Sequence[Query] = ()) -> None:
        self.census, self._menu, self._seed, self._pending = census, menu, seed, pending
        self._shares = Shares(census)
        self._likelihood = Likelihood(census, self._shares, self._rng())
        self._population = self._likelihood.fit()

    def planner(self, prices: Prices, least_cost: float = 0.0) -> Planner:
        planner = Planner(self._forecast.copy(), self._menu, prices, least_cost)
        planner.expect(self._pending)
        return planner

    @cached_property
    def parts(self) -> list[remaining.Part]:
        return remaining.estimate(self.census, self._shares, self._likelihood, self._population, self._rng())

    def summary(self, prices: Prices) -> Summary:
        census = self.census
        found = sum(not entity.known for entity in census.entities)
        confirmed = sum(entity.confirmed and not entity.known for entity in census.entities)
        headline = f"{found:,} entities, {confirmed:,} of them confirmed"
        if known := len(census.entities) - found:
            headline += f", besides the {known:,} known"
        whole, *tops = self.parts
        breakdown = {f"{top.column}: {top.value}": top.remaining for top in tops}
        gain = sum(choice.gain for choice in self.planner(prices).choices(NEXT_CENTS))
        estimates: dict[str, Estimate] = {
            "remaining": whole.remaining,
            "next_10": remaining.interval(min(gain, whole.remaining.value), NEXT_LOG_VARIANCE),
        }
        return Summary(headline, found, estimates, breakdown, self._notes())

    def _notes(self) -> list[str]:
        notes = ["What remains counts only entities that this crowd could name."]
        if not any(entity.mentions > 1 for entity in self.census.entities):
            notes.append("Nothing has been named twice yet, so that figure is little more than a guess.")
        if self.census.doubtful:
            notes.append(f"{len(self.census.doubtful):,} names are left out as doubtful; see doubtful.csv.")
        return notes

    @cached_property
    def _forecast(self) -> Forecast:
        nodes = [query.node for query in self._pending]
        return Forecast(self.census, self._shares, self._population, self._menu, nodes, self._rng())

    def _rng(self) -> np.random.Generator:
        """A fresh one for each use, so that no result depends on which others were asked for."""
        return np.random.default_rng(self._seed)
