"""The owner's known answers as tests: mixed into HITs unmarked, and as an optional screening test."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from itertools import chain, zip_longest
from random import Random
from typing import cast

from orchestrator.campaign.desk import Desk
from orchestrator.campaign.marketplaces.gateway import Gateway
from orchestrator.errors import InputError
from orchestrator.hits.cards import TupleCard
from orchestrator.questions import Ask, Question, Situation

MOST_ANSWERS = 10  # a gold question that many have seen shuts many out of its HIT, and may be passed around


def mix_in_gold(desk: Desk, asks: Sequence[Ask], situation: Situation) -> list[Ask]:
    """The same ranking, with gold making up the set share of its tuple checks."""
    share = desk.settings.workers.gold_share
    if not (share and desk.gold):
        return list(asks)
    chance = Random(f"gold {desk.settings.seed} {situation.round}")
    supply, credit = _least_used(desk, situation, chance), chance.random()
    mixed = []
    for ask in asks:
        mixed.append(ask)
        credit += share / (1 - share) if ask.question.kind == "tuple" else 0
        if credit >= 1 and (question := next(supply, None)):
            mixed.append(Ask(question, ask.answers))
            credit -= 1
    return mixed


def _least_used(desk: Desk, situation: Situation, chance: Random) -> Iterator[Question]:
    used = Counter(answer.question for answer in situation.log.answers)
    off_limits = {*desk.books.store.get("screening", {}).get("keys", ()), *situation.log.unanswerable}
    most = min(MOST_ANSWERS, max(1, desk.books.answers.workforce() // 2))
    fresh = [q for q in desk.gold if used[q] < most and q not in situation.open and q.key not in off_limits]
    chance.shuffle(fresh)
    return _alternate(sorted(fresh, key=used.__getitem__), desk.gold, first=chance.randrange(2))


def _alternate(questions: Sequence[Question], gold: Mapping[Question, int], first: int = 1) -> Iterator[Question]:
    """Yes and no in turn, so that always giving one answer scores half."""
    sides = ([question for question in questions if gold[question] == label] for label in (first, 1 - first))
    return filter(None, chain.from_iterable(zip_longest(*sides)))


def screening_questions(desk: Desk) -> list[Question]:
    wanted = desk.settings.workers.screening_questions
    if wanted > len(desk.gold):
        raise InputError(
            f"{desk.settings.path}: the screening test takes its {wanted} questions from `known`, which has "
            f"{len(desk.gold)}. Add rows to it, or lower workers.screening_questions."
        )
    chance = Random(f"screening {desk.settings.seed}")
    chosen = list(_alternate(chance.sample(list(desk.gold), len(desk.gold)), desk.gold))[:wanted]
    return chance.sample(chosen, wanted)


def set_up_screening(desk: Desk, gateway: Gateway) -> None:
    """Make the qualification that the test grants, if one is wanted and there is none yet."""
    books = desk.books
    if not desk.settings.workers.screening_questions or books.store.get("screening"):
        return
    from orchestrator.hits.screening import screening_test

    questions = screening_questions(desk)
    books.hits.remember(questions)
    items = [(books.hits.field(q), cast(TupleCard, desk.job.card(q)), desk.gold[q]) for q in questions]
    qualification = gateway.qualification(
        f"Screening for campaign {books.hits.campaign_id}",
        f"A short test for: {desk.settings.job.title}",
        screening_test(desk.settings.instructions, items),
    )
    books.store.set(screening={"id": qualification, "keys": [question.key for question in questions]})
