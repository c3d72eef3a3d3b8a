"""The rule generator's move (Section 4.1): the rules whose validation would most raise the objective."""

import heapq

import numpy as np

from orchestrator.arrays import Floats
from orchestrator.engines.crowdgame.problem import Rules

PASS_CHANCE = 0.5  # the paper's P(r), the same for every rule


def generate(candidates: Rules, margin: float, held: Floats, count: int) -> list[tuple[int, float]]:
    """Up to `count` candidates, chosen greedily, each with the gain in Equation 5 that it adds.

    Every candidate would start at the same `margin`, its precision less the threshold. `held` is the `best`
    margin of the rules in play: each tuple's part in the objective, which Appendix C keeps apart by label. A tuple
    gains from one more rule only if all those chosen before it fail, so each choice just discounts the tuples
    that it covers. Gains never grow, so only the best needs recomputing.
    """
    room = np.maximum(margin - held, 0)
    gains = PASS_CHANCE * (candidates.covers @ room.T)[np.arange(len(candidates)), candidates.label]
    heap = [(-gain, rule) for rule, gain in enumerate(gains.tolist()) if gain > 0]
    heapq.heapify(heap)
    chosen: list[tuple[int, float]] = []
    while heap and len(chosen) < count:
        _, rule = heapq.heappop(heap)
        cells = candidates.label[rule], candidates.covered(rule)
        gain = PASS_CHANCE * float(room[cells].sum())
        if heap and gain < -heap[0][0]:
            heapq.heappush(heap, (-gain, rule))
        else:
            chosen.append((rule, gain))
            room[cells] *= 1 - PASS_CHANCE
    return chosen
