"""Gold questions: the owner's known answers, mixed into HITs unmarked."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import chain, zip_longest
from random import Random

from orchestrator.questions import Ask, Json, Question, Situation

MOST_ANSWERS = 10  # a gold question that many have seen shuts many out of its HIT, and may be passed around


def mix_in_gold(
    asks: Sequence[Ask], gold: Mapping[Question, Json], situation: Situation, share: float, seed: int, workforce: int
) -> list[Ask]:
    """The same ranking, with gold making up that share of its tuple checks."""
    if not gold:
        return list(asks)
    chance = Random(f"gold {seed} {situation.round}")
    supply, credit = _least_used(gold, situation, workforce, chance), chance.random()
    mixed = []
    for ask in asks:
        mixed.append(ask)
        credit += share / (1 - share) if ask.question.kind == "tuple" else 0
        if credit >= 1 and (question := next(supply, None)):
            mixed.append(Ask(question, ask.answers))
            credit -= 1
    return mixed


def _least_used(
    gold: Mapping[Question, Json], situation: Situation, workforce: int, chance: Random
) -> Iterator[Question]:
    used = Counter(answer.question for answer in situation.log.answers)
    most = min(MOST_ANSWERS, max(1, workforce // 2))
    fresh = [q for q in gold if used[q] < most and q not in situation.open and q.key not in situation.log.unanswerable]
    chance.shuffle(fresh)
    return alternate(sorted(fresh, key=used.__getitem__), gold, chance)


def alternate(questions: Sequence[Question], gold: Mapping[Question, Json], chance: Random) -> Iterator[Question]:
    """Each class in turn, so that always giving one answer scores no better than guessing."""
    sides: defaultdict[str, list[Question]] = defaultdict(list)
    for question in questions:
        sides[str(gold[question])].append(question)
    return filter(None, chain.from_iterable(zip_longest(*chance.sample(list(sides.values()), len(sides)))))
