"""Which variants are one entity: misspellings of a name, and mistakes about where it is."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby

import numpy as np

from orchestrator.engines.crowdgather.checks import Check, Polls
from orchestrator.engines.crowdgather.domain import Domain
from orchestrator.engines.crowdgather.neighbours import Neighbours
from orchestrator.engines.crowdgather.spelling import own_words, words
from orchestrator.engines.crowdgather.variants import Variant

SURE = 0.8  # to merge
NEGLIGIBLE = 1e-4  # odds
UNAIDED = 0.9  # the greatest odds before any vote, for names that are not close and for places
TYPOS_PER_SLIP = 12  # at most, for each slip that is plain to see: a crowd that makes none does not misspell

# Factors on the odds of a misspelling.
SAME_TYPO_AGAIN = 0.3  # for each further worker who typed it
LISTED_TOGETHER = 0.1  # one list holds both names
SECOND_HAND = 0.3  # the near name is itself a misspelling
COMMON_WORD, COMMON_WORD_ODDS = 3, 10  # a word in this many names is spelled rightly
DOMINANCE = 3  # a spelling that this many agree on joins only one with that many times its support

NAMESAKES, NAMESAKES_WEIGHT = 0.03, 50  # the prior chance that a name is used again elsewhere, and its weight
MISPLACED_PER_SLIP = 0.5  # wrong attributes, for each slip that is plain to see


@dataclass(frozen=True)
class Link:
    """The chance that one variant is a slip for another, and the check that would settle it."""

    variant: Variant
    target: Variant
    chance: float
    check: Check
    merged: bool


def misspellings(domain: Domain, variants: Sequence[Variant], polls: Polls, slips: float) -> Iterator[Link]:
    """From the strongest variant down, weigh each against the entities that those above it have formed."""
    usage = Counter(word for variant in variants for word in set(words(variant.mention.name)))
    ranked = sorted(variants, key=lambda variant: (-variant.support, _rare_words(words(variant.mention.name), usage)))
    near = Neighbours(domain, ranked)
    pairs = [(ranked[source], ranked[target]) for source, target in zip(near.source, near.target, strict=True)]
    if not pairs:
        return
    hints = np.array([_hint(*pair) * _wording(*pair, usage) for pair in pairs])
    said = np.array([polls.odds(Check(variant.mention, target.mention)) for variant, target in pairs])
    odds, close = near.odds(hints * said, TYPOS_PER_SLIP * slips)
    odds *= hints
    heads: dict[Variant, Variant] = {}
    for variant, own in groupby(np.flatnonzero(odds * said > NEGLIGIBLE).tolist(), key=lambda at: pairs[at][0]):
        rivals: defaultdict[Variant, float] = defaultdict(float)
        for at in own:
            target = pairs[at][1]
            unaided = odds[at] if close[at] else min(odds[at], UNAIDED)
            head = heads.get(target, target)
            rivals[head] = max(rivals[head], unaided * (SECOND_HAND if target in heads else 1))
        checks = {head: Check(variant.mention, head.mention) for head in rivals}
        voted = {head: float(rivals[head]) * polls.odds(checks[head]) for head in rivals}
        for head, check in checks.items():
            chance = voted[head] / (1 + sum(voted.values()))
            if chance >= SURE:
                heads[variant] = head
            yield Link(variant, head, chance, check, chance >= SURE)


def misplacements(variants: Sequence[Variant], polls: Polls, slips: float) -> Iterator[Link]:
    """Links between variants of one name in different places. The check is whether the weaker place is true.

    Two Springfields stay two until the crowd votes one down. Of two with equal support the one with the
    worse votes is the weaker, so a yes for the first puts the second in question.
    """
    attested = Counter(variant.key for variant in variants if variant.support > 1)
    reused = (attested.total() - len(attested) + NAMESAKES_WEIGHT * NAMESAKES) / (len(attested) + NAMESAKES_WEIGHT)
    namesakes = defaultdict(list)
    for variant in variants:
        namesakes[variant.key].append(variant)
    for group in (group for group in namesakes.values() if len(group) > 1):
        target, *others = sorted(group, key=lambda variant: (-variant.support, -polls.odds(Check(variant.mention))))
        for variant in others:
            check = Check(variant.mention)
            unaided = _hint(variant, target) * MISPLACED_PER_SLIP * slips * target.support / reused
            odds = min(unaided, UNAIDED) / polls.odds(check)
            yield Link(variant, target, odds / (1 + odds), check, odds >= 1)


def _hint(variant: Variant, target: Variant) -> float:
    """How the odds of a slip change with who typed it, and beside what."""
    if variant.fixed or (variant.support >= DOMINANCE and target.support < DOMINANCE * variant.support):
        return 0.0
    together = {number for number, _ in variant.entries} & {number for number, _ in target.entries}
    return SAME_TYPO_AGAIN ** (len(variant.workers) - 1) * (LISTED_TOGETHER if together else 1)


def _wording(variant: Variant, target: Variant, usage: Counter[str]) -> float:
    """So "Ash Food Bnak" is a slip for "Ash Food Bank", but "North Ely" is none for "South Ely"."""
    names = variant.mention.name, target.mention.name
    if " " not in names[0] + names[1]:
        return 1
    own = [own_words(*names), own_words(*names[::-1])]
    common = sum(not _rare_words(some, usage) for some in own) if all(own) else 0
    return (1, COMMON_WORD_ODDS, COMMON_WORD_ODDS**-2)[common]


def _rare_words(some: Sequence[str], usage: Counter[str]) -> int:
    return sum(usage[word] < COMMON_WORD for word in some)
