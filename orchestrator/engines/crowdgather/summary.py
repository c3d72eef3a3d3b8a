"""The figures that `status` shows: what was found, what remains, and what the next $10 would bring."""

from math import ceil, expm1, sqrt

import numpy as np

from orchestrator.engines.crowdgather.adaptive.gains import ExpectedGains
from orchestrator.engines.crowdgather.adaptive.planner import Planner
from orchestrator.engines.crowdgather.resolution.trust import sloppiness
from orchestrator.engines.crowdgather.responses import OWNER
from orchestrator.questions import Estimate, Prices, Summary
from orchestrator.wording import counted

NEXT_CENTS = 1000
TWO_SIDED = 1.645  # standard deviations, for 90%
FEWEST_LISTS = 8  # from which to take the latest rate of discovery
ROOM = 2  # times the lower bound: the fewest that the low end takes to remain
MISFIT = 0.05  # the relative error of a forecast, however many lists it rests on
CHECKING = 0.4  # the most of the yield that a sloppy crowd's checks should cost, in money and in rows withdrawn


def summarise(expected_gains: ExpectedGains, prices: Prices) -> Summary:
    entity_set = expected_gains.richness.entity_set
    found = sum(not entity.known for entity in entity_set.entities)
    confirmed = sum(entity.confirmed and not entity.known for entity in entity_set.entities)
    headline = f"{counted(found, 'entity', 'entities')}, {confirmed:,} of them confirmed"
    if known := len(entity_set.entities) - found:
        headline += f", besides the {known:,} known"
    whole, *tops = expected_gains.richness.parts
    breakdown = {f"{top.column}: {top.value}": top.remaining for top in tops}
    estimates = {"remaining": whole.remaining, "next_10": next_yield(expected_gains, prices)}
    notes = ["What remains counts only entities that this crowd could name."]
    if whole.remaining.high is None:
        notes.append("There may be many times more, too obscure to have come up.")
        if not any(entity.mentions > 1 for entity in entity_set.entities):
            notes.append("Nothing has been named twice yet, so even the lower bound is little more than a guess.")
    if entity_set.doubtful:
        notes.append(
            f"{counted(len(entity_set.doubtful), 'name is', 'names are')} left out as doubtful; see doubtful.csv."
        )
    return Summary(headline, found, estimates, breakdown, notes)


def next_yield(expected_gains: ExpectedGains, prices: Prices) -> Estimate:
    """The entities that `NEXT_CENTS` would add, with a quasi-Poisson prediction interval.

    It spans two forecasts: the gain of the queries that would be asked, and the latest lists' rate of discovery.
    The low end lets that run down as if few remain (Shen, Chao and Lin, 2003), and pays for checks.
    """
    richness = expected_gains.richness
    entity_set, remaining = richness.entity_set, richness.parts[0].remaining
    planned = sum(choice.gain for choice in Planner(expected_gains, prices).choices(NEXT_CENTS))
    (still_open,) = richness.exhaustion.still_open([entity_set.domain.root], np.array([remaining.value or planned]))
    new, costs = _latest(expected_gains, prices)
    rate = new.sum() / costs.sum() if costs.any() else planned / NEXT_CENTS
    planned, lately = planned * still_open, rate * NEXT_CENTS
    fewer, more = min(planned, lately), max(planned, (planned + lately) / 2)
    checking = CHECKING * sloppiness(entity_set.error_rate)
    room = ROOM * remaining.low + 1e-9
    fewer = -room * expm1(-fewer / room) * (1 - checking)

    dispersion = max(1, ((new - rate * costs) ** 2).sum() / (new.sum() + 1))
    margin = TWO_SIDED * sqrt(dispersion * (1 + NEXT_CENTS / max(costs.sum(), NEXT_CENTS / 4))) / 2  # of a square root
    low = max(0, sqrt(fewer * (1 - MISFIT)) - margin) ** 2
    high = min((sqrt(more * (1 + MISFIT)) + margin) ** 2, remaining.upper)
    value = min(planned * (1 - checking / 2), remaining.value if new.any() else high, high)
    return Estimate(round(value), int(min(low, value)), ceil(high))


def _latest(expected_gains: ExpectedGains, prices: Prices) -> np.ndarray:
    """The new entities and the costs of the lists that the last `NEXT_CENTS` bought."""
    seen: set[int] = set()
    history = []
    for sample in expected_gains.richness.entity_set.samples:
        before = len(seen)
        seen.update(sample.found)
        if sample.response.worker != OWNER:
            history.append((len(seen) - before, sample.response.query))
    latest: list[tuple[int, float]] = []
    while history and (len(latest) < FEWEST_LISTS or sum(cost for _, cost in latest) < NEXT_CENTS):
        new, query = history.pop()
        latest.append((new, expected_gains.query_space.cost(query.node, query.shape, prices)))
    return np.array(latest, dtype=float).reshape(-1, 2).T
