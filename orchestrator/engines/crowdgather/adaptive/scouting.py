"""Which places to have rated at a glance, by the expected value of sample information.

A list is worth buying where it brings more than the last of the money would elsewhere. A rating is worth the rise
that it should bring in that surplus. Until this crowd's ratings are shown to mean something, only a pilot is bought.
"""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from orchestrator.arrays import Floats
from orchestrator.engines.crowdgather import glances
from orchestrator.engines.crowdgather.adaptive.gains import ExpectedGains
from orchestrator.engines.crowdgather.adaptive.outlook import Outlook
from orchestrator.engines.crowdgather.adaptive.raters import worth
from orchestrator.engines.crowdgather.adaptive.sizes import SIZES, Sizes
from orchestrator.engines.crowdgather.domain import Node
from orchestrator.questions import Ask, Situation

FEWEST_PLACES, MOST_PLACES = 8, 16  # in one question
MOST_RATINGS = 3  # of one place
PILOT_RATERS, PILOT_ANSWERS, PILOT_SHARE = 3, 6, 0.03  # on one question; in all; and of the money left, in a round
# Of the money left, a round's ratings take at most the first of these, or the second of the round's even part, since
# they change what the next are worth.
ROUND_SHARE, PART_SHARE = 0.03, 0.3


def worthwhile(expected_gains: ExpectedGains, outlook: Outlook, situation: Situation, least_cost: float) -> list[Ask]:
    sizes, money = expected_gains.sizes, situation.money_left
    waiting = any(question.kind == "glance" and count for question, count in situation.open.items())
    if sizes is None or waiting or not situation.log.answers or situation.rounds_left == 1:
        return []
    pilot = not sizes.raters.credible
    answers = sum(answer.question.kind == "glance" for answer in situation.log.answers)
    if pilot and (sizes.raters.discredited or answers >= PILOT_ANSWERS):
        return []
    rate = outlook.last_rate
    nodes, values = _values(expected_gains, sizes, outlook.costs * rate)
    order = np.argsort(-values, kind="stable")
    order = order[values[order] > rate * situation.prices.per_second["glance"] * glances.RATING_A_PLACE]

    asks: list[Ask] = []
    raters, allowance = (PILOT_RATERS, PILOT_SHARE * money) if pilot else (1, _round_share(situation) * money)
    for start in range(0, len(order) - FEWEST_PLACES + 1, MOST_PLACES)[: 1 if pilot else None]:
        some = order[start : start + MOST_PLACES]
        serial = f"{situation.round}.{len(asks) + 1}"
        question = glances.glance(expected_gains.query_space.domain, sorted(nodes[at] for at in some), serial)
        cost = max(situation.prices.cost(question), least_cost)
        allowance -= raters * cost
        if allowance < 0 or values[some].sum() < rate * cost:
            break
        asks.append(Ask(question, raters))
    return asks


def _round_share(situation: Situation) -> float:
    return max(ROUND_SHARE, PART_SHARE / (situation.rounds_left or np.inf))


def _values(expected_gains: ExpectedGains, sizes: Sizes, forgone: Floats) -> tuple[Sequence[Node], Floats]:
    """The nodes that no list has tried, and what one more rating of each is worth, in entities.

    `forgone` is what the price of each query would bring elsewhere.
    """
    rows = np.flatnonzero(expected_gains.untried)
    nodes = [expected_gains.nodes[row] for row in rows]
    k, excluded = np.array(expected_gains.shapes).T
    room = k - (expected_gains.seen[rows, None] - excluded).clip(0)
    surplus = np.minimum(room[:, :, None], SIZES) - forgone[rows, :, None].clip(max=k.max())  # a price may be infinite
    posterior = sizes.of(expected_gains.query_space.domain.array(nodes))
    by_band = (surplus * posterior[:, None, :]) @ sizes.raters.table.T
    rise = by_band.max(1).clip(0).sum(1) - by_band.sum(2).max(1).clip(0)
    shown = Counter(rating.node for rating in expected_gains.ratings)
    counts = np.array([shown[node] for node in nodes], dtype=float)
    return nodes, rise * (worth(counts + 1) - worth(counts)) * (counts < MOST_RATINGS)
