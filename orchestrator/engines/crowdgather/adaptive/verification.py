"""Expected value of sample information: how far more votes on a check should lower the Bayes risk of the result.

Value is counted in entities. Leaving out a real one costs 1, and letting in a false one costs as many as make
`ACCEPTANCE` the point at which the two balance.
"""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from math import comb
from typing import NamedTuple

import numpy as np

from orchestrator.arrays import Floats
from orchestrator.engines.crowdgather.resolution.checks import (
    CONFIRMATION_VOTES,
    FACT_SECONDS,
    MOST_VOTES,
    SOURCE_SECONDS,
    Check,
)
from orchestrator.engines.crowdgather.resolution.entities import (
    ACCEPTANCE,
    LEAST_REFUTED,
    REFUTING_VOTES,
    Entity,
    EntitySet,
)
from orchestrator.engines.crowdgather.resolution.merging import MERGE_THRESHOLD
from orchestrator.engines.crowdgather.resolution.trust import SUSPECTED, fabricating
from orchestrator.engines.crowdgather.responses import SEEDS
from orchestrator.fields import Field, source_of
from orchestrator.questions import Ask

FALSE_ENTITY = ACCEPTANCE / (1 - ACCEPTANCE)
WRONG_MERGE = 3  # it loses one entity and muddles another
CONFIRMATION = 0.03  # the value of confirming what is accepted anyway, which is done once lists bring little
CITATION = 0.5  # the value of a vote on a source that nobody has yet borne out
SEED = 10.0  # so that the starting list is settled before lists are bought that would only repeat it
SETTLED, SEED_VOTES = 0.99, 10  # a seed gets no more votes once it is so probable, or has so many
LEAST_VALUE = 0.02
SUSPECT = 3.0  # a check on a likely fabricator, which either saves the pay for their next lists or clears their entries
LIKELY = 0.8  # how probable a fabricator must be for that
SPOT_CHECKS = (1, 2, 4, 8)  # the sizes of sample to consider for one worker
MOST_AT_ONCE = 3  # votes on one check in a round


class CheckCosts(NamedTuple):
    threshold: float  # the chance from which a yes is acted on
    wrong_yes: float
    wrong_no: float


REAL = CheckCosts(ACCEPTANCE, FALSE_ENTITY, 1)
SAME = CheckCosts(MERGE_THRESHOLD, WRONG_MERGE, FALSE_ENTITY)
PLACED = CheckCosts(0.5, FALSE_ENTITY, WRONG_MERGE)


@dataclass(frozen=True)
class ValuedCheck:
    check: Check
    posterior: float  # of yes
    value: float  # of each vote
    votes: int = 1
    entity: Entity | None = None
    most: int = MOST_VOTES  # in all


def worthwhile(
    entity_set: EntitySet, fields: Sequence[Field], barred: Collection[str], per_second: float
) -> list[tuple[float, Ask]]:
    """The checks that may be worth so much a second, with the value of a vote. `barred` are keys not to ask."""
    least = max(LEAST_VALUE, per_second * FACT_SECONDS)
    best: dict[Check, ValuedCheck] = {}
    source = source_of(fields)
    owed = (*_seeds(entity_set), *_suspects(entity_set), *(_sources(entity_set, source) if source else ()))
    for valued in (*_entities(entity_set, least), *_links(entity_set), *_workers(entity_set, least), *owed):
        if valued.value > (best[valued.check].value if valued.check in best else LEAST_VALUE):
            best[valued.check] = valued
    asks, typists = [], {link.check: link.variant.workers for link in entity_set.links}
    for check, valued in best.items():
        shown = {field.name: valued.entity.value(field.name) for field in fields} if valued.entity else {}
        if source and check.next_source:
            shown[source.name] = check.next_source
        question = entity_set.check_votes.questions.get(check) or check.question(
            entity_set.domain, valued.posterior, shown
        )
        authors = {*typists.get(check, ()), *(entity_set.typists(valued.entity) if valued.entity else ())}
        seconds = SOURCE_SECONDS if source and question.detail["fields"].get(source.name) else question.seconds
        question = replace(question, seconds=seconds, detail={**question.detail, "authors": sorted(authors - {SEEDS})})
        votes = min(valued.votes, valued.most - entity_set.check_votes.count(check))
        if votes > 0 and question.key not in barred:
            asks.append((valued.value, Ask(question, votes)))
    return asks


def _entities(entity_set: EntitySet, least: float) -> Iterator[ValuedCheck]:
    entities = [entity for entity in (*entity_set.entities, *entity_set.doubtful) if entity.alone]
    values, votes = _value_of_votes(np.array([entity.real for entity in entities]), REAL, entity_set.check_votes.right)
    for entity, value, count in zip(entities, values, votes, strict=True):
        if value + CONFIRMATION <= least:
            continue
        if not entity.confirmed and entity.accepted and entity_set.check_votes.count(entity.check) < CONFIRMATION_VOTES:
            value += CONFIRMATION
        yield ValuedCheck(entity.check, entity.real, value, count, entity)


def _sources(entity_set: EntitySet, source: Field) -> Iterator[ValuedCheck]:
    """However many named an entity, its source is one worker's word."""
    for entity in entity_set.entities:
        unchecked = entity.value(source.name) and not (entity.known or entity.reviewed or entity.checked)
        if unchecked and entity_set.check_votes.count(entity.check) < CONFIRMATION_VOTES:
            yield ValuedCheck(entity.check, entity.real, CITATION, entity=entity)


def _seeds(entity_set: EntitySet) -> Iterator[ValuedCheck]:
    """A sequential test (Wald) of each. It goes on past the bar, which two lucky votes can carry a false one over."""
    for entity in (*entity_set.entities, *entity_set.doubtful):
        if entity.workers or entity.reviewed:
            continue
        if 1 - ACCEPTANCE < entity.real < SETTLED or not entity_set.check_votes.count(entity.check):
            yield ValuedCheck(entity.check, entity.real, SEED, CONFIRMATION_VOTES, entity, SEED_VOTES)


def _links(entity_set: EntitySet) -> Iterator[ValuedCheck]:
    """A yes to a pair makes its link. A yes to a disputed place breaks it."""
    pairs = [link for link in entity_set.links if link.check.other]
    places = [link for link in entity_set.links if not link.check.other]
    for links, chances, costs in [
        (pairs, [link.probability for link in pairs], SAME),
        (places, [1 - link.probability for link in places], PLACED),
    ]:
        values, votes = _value_of_votes(np.array(chances), costs, entity_set.check_votes.right)
        yield from map(ValuedCheck, (link.check for link in links), chances, values, votes)


def _workers(entity_set: EntitySet, least: float) -> Iterator[ValuedCheck]:
    """Spot checks on a worker's entries, for what they tell of the others."""
    no, yes = entity_set.check_votes.right
    for rate_posterior, claims in entity_set.invention_posteriors:
        if len(claims) < 2:
            continue
        real = np.array(list(claims.values()))
        payoff = real - FALSE_ENTITY * (1 - real)
        says_yes = real.mean(0) * yes + (1 - real.mean(0)) * (1 - no)
        now = (payoff @ rate_posterior).clip(0).sum()
        value, size = max(
            (((payoff @ (_binomial(size, says_yes) * rate_posterior).T).clip(0).sum() - now) / size, size)
            for size in SPOT_CHECKS
            if size <= len(claims)
        )
        if value > least:
            for entity in sorted(claims, key=lambda entity: entity_set.check_votes.count(entity.check))[:size]:
                yield ValuedCheck(entity.check, entity.real, value, entity=entity)


def _suspects(entity_set: EntitySet) -> Iterator[ValuedCheck]:
    """A vote on some entries of a worker who probably invents. Once that is nearly sure, enough to prove it."""
    votes = entity_set.check_votes
    for rate_posterior, claims in entity_set.invention_posteriors:
        chance = fabricating(rate_posterior)
        if chance < LIKELY or len(claims) < LEAST_REFUTED or next(iter(claims)).workers & entity_set.fabricators.keys():
            continue
        for entity in sorted(claims, key=lambda entity: votes.evidence(entity.check))[: LEAST_REFUTED + 1]:
            if (lacking := (REFUTING_VOTES if chance >= SUSPECTED else 1) - votes.count(entity.check)) > 0:
                yield ValuedCheck(entity.check, entity.real, SUSPECT * chance, lacking, entity)


def _value_of_votes(chances: Floats, costs: CheckCosts, right: Floats) -> tuple[list[float], list[int]]:
    """For each chance of a true yes: the best value of a vote, and how many votes at once give it."""
    prior, says_yes = np.column_stack([1 - chances, chances]), np.array([1 - right[0], right[1]])

    def loss(votes: int) -> Floats:
        no, yes = (prior[:, None, :] * _binomial(votes, says_yes)).T
        taken = yes >= costs.threshold * (yes + no)
        losses: Floats = np.where(taken, no * costs.wrong_yes, yes * costs.wrong_no).sum(0)
        return losses

    values = np.array([(loss(0) - loss(votes)) / votes for votes in range(1, MOST_AT_ONCE + 1)])
    return values.max(0).tolist(), (values.argmax(0) + 1).tolist()


def _binomial(votes: int, says_yes: Floats) -> Floats:
    """The chance of each number of yes votes (a row), under each hypothesis."""
    return np.array([comb(votes, yes) * says_yes**yes * (1 - says_yes) ** (votes - yes) for yes in range(votes + 1)])
