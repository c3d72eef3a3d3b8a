"""Which typed names are one entity.

Names that fold to the same text in compatible places are one *variant*. A variant that few workers typed may
be a misspelling of a near one that more did. The odds of that compare two expected counts: the misspellings
that the stronger variant's mentions would produce at that similarity, and the real, rare names that would lie
as near by chance. The first rate is fitted by EM. The second is measured among well-attested names, so a
domain full of look-alikes merges less. Votes on the pair then multiply the odds.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
from rapidfuzz import process
from rapidfuzz.distance import OSA

from orchestrator.engines.crowdgather.checks import Check, Polls
from orchestrator.engines.crowdgather.domain import Domain, Node
from orchestrator.engines.crowdgather.listings import OWNER, Entry, Listing
from orchestrator.engines.crowdgather.queries import Mention
from orchestrator.engines.crowdgather.spelling import fold, similarity
from orchestrator.votes.ballots import Floats, Ints

# Bands of similarity, with the priors for each: the share of misspellings that fall in it, and the chance that
# two different names do.
BANDS = np.array([0.5, 0.6, 0.68, 0.76, 0.82, 0.88])
TYPOS_IN_BAND = np.array([0.03, 0.06, 0.1, 0.16, 0.25, 0.4])
CHANCE_IN_BAND = np.array([1e-2, 3e-3, 1e-3, 4e-4, 1e-4, 2e-5])
USUAL_TYPO_RATE, TYPO_RATE_WEIGHT = 0.03, 50  # for each mention, and in mentions
CHANCE_WEIGHT = 2  # in near pairs
UNSEEN_RIVALS = 50  # rare real names besides those in hand, so that a short list does not merge whatever is near
TYPOS_PER_SLIP = 20  # at most, for each slip that is plain to see: a crowd that makes none does not misspell
SAME_TYPO_AGAIN = 0.2  # the chance that a second worker's misspelling is the same as the first's
LISTED_TOGETHER = 0.1  # the odds that one list holds both spellings of a name, against two names
DOMINANCE = 3  # a variant that several typed joins only one with this many times its workers
NEIGHBOURS = 5
SURE = 0.7  # to merge
EM_STEPS = 12
ROWS_AT_ONCE = 1000


@dataclass(eq=False)
class Variant:
    key: str
    place: Node
    entries: list[tuple[int, Entry]] = field(default_factory=list)  # each with the number of its listing
    workers: set[str] = field(default_factory=set)
    fixed: bool = False  # the owner has named it, so it joins nothing else

    @property
    def mention(self) -> Mention:
        """As first typed, which stays the same while more answers come in."""
        return self.entries[0][1].mention

    @property
    def support(self) -> int:
        return len(self.workers) + DOMINANCE * self.fixed


@dataclass(frozen=True)
class Link:
    """The chance that one variant is a slip for another, and the check that would settle it."""

    variant: Variant
    target: Variant
    chance: float
    check: Check
    merged: bool


def find_variants(domain: Domain, listings: Sequence[Listing], aliases: Mapping[str, str]) -> list[Variant]:
    """`aliases` gives the owner's name for a folded one. A vague place joins the commonest that fits it."""
    named = {fold(name) for name in aliases.values()}
    by_key: defaultdict[str, defaultdict[Node, list[tuple[int, Entry]]]] = defaultdict(lambda: defaultdict(list))
    for number, listing in enumerate(listings):
        for entry in listing.entries:
            key = fold(entry.mention.name)
            by_key[fold(aliases[key]) if key in aliases else key][entry.mention.place].append((number, entry))
    variants = []
    for key, places in by_key.items():
        namesakes: list[Variant] = []
        for place in sorted(places, key=lambda place: (-sum(domain.depths(place)), -len(places[place]))):
            variant = next((other for other in namesakes if domain.compatible(other.place, place)), None)
            if variant is None:
                namesakes.append(variant := Variant(key, place))
            variant.place = tuple(map(max, variant.place, place))
            variant.entries = sorted(variant.entries + places[place], key=lambda pair: pair[0])
        variants += namesakes
    for variant in variants:
        variant.workers = {listings[number].worker for number, _ in variant.entries}
        variant.fixed = variant.key in named or OWNER in variant.workers
    return variants


def slip_rate(listings: Sequence[Listing], variants: Sequence[Variant]) -> float:
    """The share of rows with a slip that is plain to see: dropped, all in one case, or spelled another way."""
    typed = sum(listing.typed for listing in listings if listing.worker != OWNER)
    slips = sum(listing.typed - len(listing.entries) for listing in listings)
    slips += sum(len({entry.mention.name for _, entry in variant.entries}) - 1 for variant in variants)
    return (slips + 0.1) / (typed + 1)


def misspellings(domain: Domain, variants: Sequence[Variant], polls: Polls, slips: float) -> list[Link]:
    """Every variant's links to those that it may be a misspelling of."""
    ranked = sorted(variants, key=lambda variant: -variant.support)
    near = _Neighbourhood(domain, ranked)
    if not len(near.source):
        return []
    pairs = [(ranked[source], ranked[target]) for source, target in zip(near.source, near.target, strict=True)]
    checks = [Check(variant.mention, target.mention) for variant, target in pairs]
    hints = np.array([_hint(*pair) for pair in pairs])
    said = np.exp(np.clip([polls.evidence(check) for check in checks], -30, 30))
    chances = near.chances(hints * said, TYPOS_PER_SLIP * slips)
    return [
        Link(variant, target, chance, check, chance >= SURE)
        for (variant, target), chance, check in zip(pairs, chances.tolist(), checks, strict=True)
    ]


def _hint(variant: Variant, target: Variant) -> float:
    """How the odds of a misspelling change with who typed it, and beside what."""
    if variant.fixed or (variant.support > 1 and target.support < DOMINANCE * variant.support):
        return 0.0
    together = {number for number, _ in variant.entries} & {number for number, _ in target.entries}
    return SAME_TYPO_AGAIN ** (variant.support - 1) * (LISTED_TOGETHER if together else 1)


class _Neighbourhood:
    """The near pairs among variants that are ranked by support. A pair's target ranks above its source."""

    def __init__(self, domain: Domain, ranked: Sequence[Variant]) -> None:
        self._support = np.array([variant.support for variant in ranked])
        places = {place: at for at, place in enumerate(dict.fromkeys(variant.place for variant in ranked))}
        self._place = np.array([places[variant.place] for variant in ranked], dtype=np.int64)
        members = domain.members(domain.array(list(places)), domain.array([variant.place for variant in ranked]))
        found = []
        for place, inside in enumerate(np.split(members.indices, members.indptr[1:-1])):
            if len(inside) > 1:
                found += self._near(ranked, inside[self._place[inside] == place], inside)
        self.source, self.target, self._band = np.array(found, dtype=np.int64).reshape(-1, 3).T

    @staticmethod
    def _near(ranked: Sequence[Variant], sources: Ints, targets: Ints) -> Iterator[tuple[int, int, int]]:
        keys = [ranked[at].key for at in targets]
        attested = np.array([ranked[at].support > 1 for at in targets])
        for start in range(0, len(sources), ROWS_AT_ONCE):
            rows = sources[start : start + ROWS_AT_ONCE]
            rough = process.cdist([ranked[at].key for at in rows], keys, scorer=OSA.normalized_similarity)
            rough[targets >= rows[:, None]] = 0
            for source, scores in zip(rows.tolist(), rough, strict=True):
                close = np.flatnonzero(scores >= BANDS[0])
                best = close[np.argsort(-scores[close] - attested[close] / 2, kind="stable")[:NEIGHBOURS]]
                for target in targets[best].tolist():
                    score = similarity(ranked[source].mention.name, ranked[target].mention.name)
                    if score >= BANDS[0]:
                        yield source, target, int(BANDS.searchsorted(score, "right")) - 1

    def chances(self, factor: Floats, most_typos: float) -> Floats:
        """For each pair, the chance that the source is a misspelling of the target. `factor` scales the odds."""
        by_chance, rates = self._by_chance()[self._band], USUAL_TYPO_RATE * TYPOS_IN_BAND
        real, teaches = np.ones(len(self._support)), self._support[self.target] > 1
        for _ in range(EM_STEPS):
            rates *= min(1, most_typos / rates.sum())
            rivals = np.bincount(self._place, real * (self._support == 1))[self._place[self.source]] + UNSEEN_RIVALS
            mentions = (self._support * real)[self.target]
            odds = factor * rates[self._band] * mentions / (by_chance * rivals)
            real = 1 / (1 + np.bincount(self.source, odds, len(real)))
            chances: Floats = odds * real[self.source]
            typos = np.bincount(self._band, chances * teaches, len(BANDS))
            exposed = self._support[self._support > 1].sum()
            rates = (typos + TYPO_RATE_WEIGHT * USUAL_TYPO_RATE * TYPOS_IN_BAND) / (exposed + TYPO_RATE_WEIGHT)
        return chances

    def _by_chance(self) -> Floats:
        """How often two different names of one place fall in each band."""
        attested = np.bincount(self._place, self._support > 1)
        near = np.bincount(self._band, self._support[self.source] > 1, len(BANDS))
        rates: Floats = (near + CHANCE_WEIGHT) / (attested @ (attested - 1) / 2 + CHANCE_WEIGHT / CHANCE_IN_BAND)
        return rates


# The chance that a name has a namesake elsewhere (3% of the world's cities do), and the part of the plain
# slips' rate at which an attribute is wrong.
NAMESAKES = 0.03
MISPLACED_PER_SLIP = 0.5


def misplacements(variants: Sequence[Variant], polls: Polls, slips: float) -> list[Link]:
    """Links between variants of one name in different places. The check is whether the weaker place is true.

    Two Springfields stay two until the crowd votes one down. Of two with equal support the one with the
    worse votes is the weaker, so a yes for the first puts the second in question.
    """
    counts = Counter(variant.key for variant in variants)
    namesakes = defaultdict(list)
    for variant in variants:
        if counts[variant.key] > 1:
            namesakes[variant.key].append(variant)
    links = []
    for group in namesakes.values():
        target, *others = sorted(group, key=lambda v: (-v.support, -polls.evidence(Check(v.mention))))
        for variant in others:
            check = Check(variant.mention)
            odds = _hint(variant, target) * MISPLACED_PER_SLIP * slips * target.support / NAMESAKES
            odds *= np.exp(-np.clip(polls.evidence(check), -30, 30))
            chance = float(odds / (1 + odds))
            links.append(Link(variant, target, chance, check, chance >= 0.5 and polls.evidence(check) < 0))
    return links
