"""Probabilistic record linkage between variants, for misspelled names and for wrong places.

A link's posterior odds are its prior odds times the likelihood ratio of the votes on it. The priors are our own.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, groupby

import numpy as np
from scipy.sparse import csr_array

from orchestrator.arrays import Floats, Ints
from orchestrator.engines.crowdgather.domain import Domain
from orchestrator.engines.crowdgather.resolution.checks import Check, CheckVotes
from orchestrator.engines.crowdgather.resolution.similar_names import SimilarNames
from orchestrator.engines.crowdgather.resolution.variants import Variant
from orchestrator.engines.crowdgather.spelling import own_words, words

MERGE_THRESHOLD = 0.8
NEGLIGIBLE = 1e-4  # odds
MOST_PRIOR_ODDS = 0.9  # the greatest odds before any vote, for names that are not close and for places
TYPOS_PER_ERROR = 12  # at most, for each visible error: a crowd that makes none does not misspell

# Factors on the odds of a misspelling.
SAME_TYPO_AGAIN = 0.3  # for each further worker who typed it
LISTED_TOGETHER = 0.1  # one list holds both names
SECOND_HAND = 0.3  # the near name is itself a misspelling
COMMON_WORD, COMMON_WORD_ODDS = 3, 10  # a word in this many names is spelled rightly
DOMINANCE = 3  # a spelling that this many agree on joins only one with that many times its support

NAMESAKES, NAMESAKES_WEIGHT = 0.03, 50  # the prior chance that a name is used again elsewhere, and its weight
MISPLACED_PER_ERROR = 0.5  # wrong attributes, for each visible error


@dataclass(frozen=True)
class Link:
    """The posterior probability that one variant is a mistake for another, and the check that would settle it."""

    variant: Variant
    target: Variant
    probability: float
    check: Check
    merged: bool


def misspellings(
    domain: Domain, variants: Sequence[Variant], check_votes: CheckVotes, error_rate: float
) -> Iterator[Link]:
    """From the strongest variant down, weigh each against the entities that those above it have formed."""
    spelled = [words(variant.mention.name) for variant in variants]
    usage = Counter(chain.from_iterable(map(set, spelled)))
    strengths = [(-each.support, _rare_words(some, usage)) for each, some in zip(variants, spelled, strict=True)]
    ranked = [variants[at] for at in sorted(range(len(variants)), key=strengths.__getitem__)]
    near = SimilarNames(domain, ranked)
    if not len(near.source):
        return
    factors, said = _context_factors(ranked, near.source, near.target), np.ones(len(near.source))
    sources, targets = ([ranked[at] for at in side.tolist()] for side in (near.source, near.target))
    spaced = np.array([" " in variant.mention.name for variant in ranked])
    for at in np.flatnonzero(spaced[near.source] | spaced[near.target]).tolist():
        factors[at] *= _word_factor(sources[at], targets[at], usage)
    paired = {check.subject for check in check_votes.questions if check.other}
    for at in np.flatnonzero(np.array([variant.mention in paired for variant in ranked])[near.source]).tolist():
        said[at] = check_votes.likelihood_ratio(Check(sources[at].mention, targets[at].mention))
    odds, close = near.odds(factors * said, TYPOS_PER_ERROR * error_rate)
    odds *= factors
    heads: dict[Variant, Variant] = {}
    for variant, own in groupby(np.flatnonzero(odds * said > NEGLIGIBLE).tolist(), key=sources.__getitem__):
        alternatives: defaultdict[Variant, float] = defaultdict(float)
        for at in own:
            target = targets[at]
            prior_odds = odds[at] if close[at] else min(odds[at], MOST_PRIOR_ODDS)
            head = heads.get(target, target)
            alternatives[head] = max(alternatives[head], prior_odds * (SECOND_HAND if target in heads else 1))
        checks = {head: Check(variant.mention, head.mention) for head in alternatives}
        voted = {head: float(alternatives[head]) * check_votes.likelihood_ratio(checks[head]) for head in alternatives}
        for head, check in checks.items():
            chance = voted[head] / (1 + sum(voted.values()))
            if chance >= MERGE_THRESHOLD:
                heads[variant] = head
            yield Link(variant, head, chance, check, chance >= MERGE_THRESHOLD)


def misplacements(variants: Sequence[Variant], check_votes: CheckVotes, error_rate: float) -> Iterator[Link]:
    """Links between variants of one name in different places. The check is whether the weaker place is true.

    Two Springfields stay two until the crowd votes one down. Of two with equal support the one with the
    worse votes is the weaker, so a yes for the first puts the second in question.
    """
    attested = Counter(variant.key for variant in variants if variant.support > 1)
    reused = (attested.total() - len(attested) + NAMESAKES_WEIGHT * NAMESAKES) / (len(attested) + NAMESAKES_WEIGHT)
    namesakes = defaultdict(list)
    for variant in variants:
        namesakes[variant.key].append(variant)
    pairs = []
    for group in (group for group in namesakes.values() if len(group) > 1):
        target, *others = sorted(
            group, key=lambda variant: (-variant.support, -check_votes.likelihood_ratio(Check(variant.mention)))
        )
        pairs += [(variant, target) for variant in others]
    if not pairs:
        return
    factors = _context_factors([*chain.from_iterable(pairs)], *np.arange(2 * len(pairs)).reshape(-1, 2).T)
    for (variant, target), factor in zip(pairs, factors.tolist(), strict=True):
        check, prior_odds = Check(variant.mention), factor * MISPLACED_PER_ERROR * error_rate * target.support / reused
        odds = min(prior_odds, MOST_PRIOR_ODDS) / check_votes.likelihood_ratio(check)
        yield Link(variant, target, odds / (1 + odds), check, odds >= 1)


def _context_factors(variants: Sequence[Variant], source: Ints, target: Ints) -> Floats:
    """For pairs of the variants: how the odds of an error change with who typed it, and beside what."""
    support, typists, fixed = np.array([(each.support, len(each.workers), each.fixed) for each in variants]).T
    dominant = (support[source] >= DOMINANCE) & (support[target] < DOMINANCE * support[source])
    listed = np.array([(at, number) for at, variant in enumerate(variants) for number, _ in variant.entries]).T
    lists = csr_array((np.ones(listed.shape[1]), tuple(listed)))
    together = np.where((lists[source] * lists[target]).sum(1), LISTED_TOGETHER, 1)
    return np.where(fixed[source] | dominant, 0, SAME_TYPO_AGAIN ** (typists[source] - 1) * together)


def _word_factor(variant: Variant, target: Variant, usage: Counter[str]) -> float:
    """So "Ash Food Bnak" is a mistake for "Ash Food Bank", but "North Ely" is none for "South Ely"."""
    names = variant.mention.name, target.mention.name
    own = [own_words(*names), own_words(*names[::-1])]
    common = sum(not _rare_words(some, usage) for some in own) if all(own) else 0
    return (1, COMMON_WORD_ODDS, COMMON_WORD_ODDS**-2)[common]


def _rare_words(some: Sequence[str], usage: Counter[str]) -> int:
    return sum(usage[word] < COMMON_WORD for word in some)
