"""Which checks are worth their price: those whose votes are expected to put the most right in the result.

Worth is counted in entities. Leaving out a real one costs 1, and letting in a false one costs as many as make
`BELIEVED` the point at which the two balance.
"""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from math import comb
from typing import NamedTuple

import numpy as np

from orchestrator.arrays import Floats
from orchestrator.engines.crowdgather.census import BELIEVED, Census, Entity
from orchestrator.engines.crowdgather.checks import MOST_VOTES, Check
from orchestrator.engines.crowdgather.merging import SURE
from orchestrator.questions import Ask

FALSE_ENTITY = BELIEVED / (1 - BELIEVED)
WRONG_MERGE = 3  # it loses one entity and muddles another
CONFIRMATION = 0.03  # the worth of confirming what is believed anyway, which is done once lists bring little
CONFIRMATION_VOTES = 2
LEAST_WORTH = 0.02
SPOT_CHECKS = (1, 2, 4, 8)  # the sizes of sample to consider for one worker
MOST_AT_ONCE = 3  # votes on one check in a round


class Stakes(NamedTuple):
    threshold: float  # the chance from which a yes is acted on
    wrong_yes: float
    wrong_no: float


REAL = Stakes(BELIEVED, FALSE_ENTITY, 1)
SAME = Stakes(SURE, WRONG_MERGE, FALSE_ENTITY)
PLACED = Stakes(0.5, FALSE_ENTITY, WRONG_MERGE)


@dataclass(frozen=True)
class Doubt:
    check: Check
    chance: float  # of a true yes
    worth: float  # of each vote
    votes: int = 1
    entity: Entity | None = None


def worthwhile(census: Census, fields: Sequence[str], barred: Collection[str]) -> list[tuple[float, Ask]]:
    """Each check that is worth anything, with the worth of a vote on it. `barred` are keys not to ask."""
    best: dict[Check, Doubt] = {}
    for doubt in (*_entities(census), *_links(census), *_workers(census)):
        if doubt.worth > (best[doubt.check].worth if doubt.check in best else LEAST_WORTH):
            best[doubt.check] = doubt
    asks = []
    for check, doubt in best.items():
        shown = {column: doubt.entity.value(column) for column in fields} if doubt.entity else {}
        question = census.polls.questions.get(check) or check.question(census.domain, doubt.chance, shown)
        votes = min(doubt.votes, MOST_VOTES - census.polls.votes(check))
        if votes > 0 and question.key not in barred:
            asks.append((doubt.worth, Ask(question, votes)))
    return asks


def _entities(census: Census) -> Iterator[Doubt]:
    entities = [entity for entity in (*census.entities, *census.doubtful) if entity.alone]
    worths, votes = _worth(np.array([entity.real for entity in entities]), REAL, census.polls.right)
    for entity, worth, count in zip(entities, worths, votes, strict=True):
        if not entity.confirmed and entity.believed and census.polls.votes(entity.check) < CONFIRMATION_VOTES:
            worth += CONFIRMATION
        yield Doubt(entity.check, entity.real, worth, count, entity)


def _links(census: Census) -> Iterator[Doubt]:
    """A yes to a pair makes its link. A yes to a disputed place breaks it."""
    pairs = [link for link in census.links if link.check.other]
    places = [link for link in census.links if not link.check.other]
    for links, chances, stakes in [
        (pairs, [link.chance for link in pairs], SAME),
        (places, [1 - link.chance for link in places], PLACED),
    ]:
        worths, votes = _worth(np.array(chances), stakes, census.polls.right)
        yield from map(Doubt, (link.check for link in links), chances, worths, votes)


def _workers(census: Census) -> Iterator[Doubt]:
    """Spot checks on a worker's entries, for what they tell of the others."""
    no, yes = census.polls.right
    for habits, claims in census.suspects:
        if len(claims) < 2:
            continue
        real = np.array(list(claims.values()))
        payoff = real - FALSE_ENTITY * (1 - real)
        says_yes = real.mean(0) * yes + (1 - real.mean(0)) * (1 - no)
        now = (payoff @ habits).clip(0).sum()
        worth, size = max(
            (((payoff @ (_binomial(size, says_yes) * habits).T).clip(0).sum() - now) / size, size)
            for size in SPOT_CHECKS
            if size <= len(claims)
        )
        if worth > LEAST_WORTH:
            for entity in sorted(claims, key=lambda entity: census.polls.votes(entity.check))[:size]:
                yield Doubt(entity.check, entity.real, worth, entity=entity)


def _worth(chances: Floats, stakes: Stakes, right: Floats) -> tuple[list[float], list[int]]:
    """For each chance of a true yes: the best worth of a vote, and how many votes at once give it."""
    prior, says_yes = np.column_stack([1 - chances, chances]), np.array([1 - right[0], right[1]])

    def loss(votes: int) -> Floats:
        no, yes = (prior[:, None, :] * _binomial(votes, says_yes)).T
        taken = yes >= stakes.threshold * (yes + no)
        losses: Floats = np.where(taken, no * stakes.wrong_yes, yes * stakes.wrong_no).sum(0)
        return losses

    worths = np.array([(loss(0) - loss(votes)) / votes for votes in range(1, MOST_AT_ONCE + 1)])
    return worths.max(0).tolist(), (worths.argmax(0) + 1).tolist()


def _binomial(votes: int, says_yes: Floats) -> Floats:
    """The chance of each number of yes votes (a row), under each hypothesis."""
    return np.array([comb(votes, yes) * says_yes**yes * (1 - says_yes) ** (votes - yes) for yes in range(votes + 1)])
