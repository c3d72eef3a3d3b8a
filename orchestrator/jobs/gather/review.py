"""The entities that the owner could check, each with the question "is this real?"."""

from collections.abc import Sequence

import numpy as np

from orchestrator.arrays import Floats
from orchestrator.engines.crowdgather.engine import Gatherer
from orchestrator.engines.crowdgather.queries import Mention
from orchestrator.engines.crowdgather.resolution.checks import Check
from orchestrator.engines.crowdgather.resolution.entities import Entity, EntitySet
from orchestrator.estimates.population import ReviewPopulation
from orchestrator.fields import Field
from orchestrator.jobs.reviewing import Review
from orchestrator.questions import AnswerLog, Question

BARELY = 0.01  # from even odds, where the list's own bar and the chance of being real disagree


def review(log: AnswerLog, engine: Gatherer, entity_set: EntitySet) -> Review:
    """The doubtful entities are among the units, since a later round may accept them."""
    gathered = [entity for entity in (*entity_set.entities, *entity_set.doubtful) if not entity.known]
    places = {entity: at for at, entity in enumerate(gathered)}
    mentions = [Mention(entity.name, entity.place) for entity in gathered]

    def posterior(found: EntitySet) -> Floats:
        real = np.array([_exported(found.by_mention[mention]) for mention in mentions])
        return np.column_stack([1 - real, real])

    def index(question: Question) -> int | None:
        entity = entity_set.by_mention.get(Check.of(question).subject)
        return places.get(entity) if entity else None

    lists = [0] * (bool(engine.known) + bool(engine.seeds)) + [
        at for at, each in enumerate(log.answers, 1) if each.question.kind == "enumerate"
    ]
    return Review(
        log,
        ReviewPopulation(posterior(entity_set), np.ones(len(gathered))),
        lambda other: posterior(engine.entity_set(other)),
        lambda at: is_real(mentions[at], entity_set, engine.query_space.fields),
        index,
        np.full(len(gathered), -1),
        arrival=np.array([lists[entity.entries[0][0]] for entity in gathered], np.int64),
    )


def is_real(mention: Mention, entity_set: EntitySet, fields: Sequence[Field]) -> Question:
    entity = entity_set.by_mention[mention]
    return Check(mention).question(entity_set.domain, entity.real, {f.name: entity.value(f.name) for f in fields})


def _exported(entity: Entity) -> float:
    return max(entity.real, 0.5 + BARELY) if entity.accepted else min(entity.real, 0.5 - BARELY)
