"""A rollout of the greedy plan, by which broad lists are valued for their effect on the narrow ones to come."""

import heapq
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import chain, islice

import numpy as np

from orchestrator.arrays import Floats
from orchestrator.engines.crowdgather.adaptive.gains import ExpectedGains
from orchestrator.engines.crowdgather.adaptive.planner import Planner, RankedQuery
from orchestrator.questions import Prices

HORIZON = 60  # lists
REVEALING = 6.0  # entities, for naming one in a place where none was known, if all the lists to come would be empty


class Outlook:
    """The lists that the rest of the money would buy, as far as `HORIZON`."""

    def __init__(self, expected_gains: ExpectedGains, prices: Prices, least_cost: float, money: float) -> None:
        self._planner, self._money = partial(Planner, expected_gains, prices, least_cost), money
        self._expected_gains, planner = expected_gains, self._planner()
        self.costs, self._later = planner.costs, planner.choices(money)
        self._plan = list(islice(self._later, HORIZON))
        self.last_rate = float(np.quantile([choice.rate for choice in self._plan], 0.1)) if self._plan else np.inf
        """In entities per cent: what is given up by spending on anything else."""

    def choices(self, *, rating: bool) -> Iterator[RankedQuery]:
        """The best first, and on past the horizon. `rating` says that this round buys ratings.

        The narrow lists would name the famous entities anyway. So where ratings show which places are full, a broad
        list counts only for what it adds to them. Without ratings it is what shows them, and counts for more.
        """
        sizes, domain = self._expected_gains.sizes, self._expected_gains.query_space.domain
        nodes = list(dict.fromkeys(choice.query.node for choice in self._plan))
        if sizes is None or len(nodes) < 2:
            return chain(self._plan, self._later)
        held = dict(zip(nodes, domain.members(domain.array(nodes), domain.array(nodes)).sum(1), strict=True))
        narrow = [choice for choice in self._plan if held[choice.query.node] == 1]
        if not (rating or sizes.raters.credible):
            return self._planner(weights=self._revealing(narrow)).choices(self._money)
        return iter(heapq.merge(narrow, self._planner(narrow).choices(self._money), key=lambda choice: -choice.rate))

    def _revealing(self, narrow: Sequence[RankedQuery]) -> Floats:
        """A weight on each node's gain, which grows with the expected shortfall of the lists in untried places."""
        untried = self._expected_gains.untried
        shortfall = sum(1 - choice.gain / choice.query.k for choice in narrow if untried[choice.row]) / HORIZON
        return 1 + REVEALING * shortfall * self._expected_gains.unexplored()
