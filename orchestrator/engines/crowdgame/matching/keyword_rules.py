"""Blocking rules made of two keywords, found by aligning the words of record pairs (Section 6.1).

"sony vs toshiba" says that two records differ if one has "sony" but not "toshiba", and the other the reverse.
Workers read these words, so build the rules only from columns that they may see.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import chain

import numpy as np
import regex
from scipy.sparse import csr_array

from orchestrator.arrays import Ints, Vectors
from orchestrator.engines.crowdgame.matching.corpus import MAX_CHARACTERS, WORD, words
from orchestrator.engines.crowdgame.matching.records import Records, pair_codes
from orchestrator.engines.crowdgame.problem import Rules
from orchestrator.learning.tfidf import incidence
from orchestrator.learning.word_vectors import embed
from orchestrator.learning.words import is_content

ALIGNED_WORDS = 16  # of each record, from its shortest columns first
VOCABULARY = 20_000  # the commonest words get a vector
RECORDS_TO_LEARN_FROM = 30_000
PAIRS_TO_ALIGN = 100_000
LEAST_CLOSENESS = 0.4  # the cosine from which two words are of one kind, such as two brands
LEAST_ALIGNED = 2  # times, before two words make a rule
MOST_TOGETHER = 0.4  # of the records with the rarer word, the share that may have the other too
LEAST_COVERAGE = 5  # pairs
MOST_RULES = 20_000
MOST_COVERED = 10_000_000  # pairs, summed over the rules
CHUNK = 5_000  # pairs aligned at once

_BETWEEN = re.compile(r"\s+(?:vs\.?|versus|/)\s+|[,|]", re.IGNORECASE)
# A number with a currency's sign, or a cell that holds only an amount with decimals.
_PRICE = regex.compile(r"\p{Sc} ?\d[\d,.]*|(?<![\d,.])\d[\d,.]* ?\p{Sc}|^\d[\d,.]*[.,]\d\d?(?: ?[A-Za-z]{3})?$")


def parse(text: str) -> str:
    """A rule as people write it, such as "(Sony, Toshiba)", in the form that it is exported in."""
    sides = [side.split() for side in _BETWEEN.split(text)]
    keywords = {word for side in sides if len(side) == 1 for word in words(side[0])[:1]}
    if len(sides) != 2 or len(keywords) != 2:
        raise ValueError(f"{text!r} is not a rule. Write two different keywords, such as: sony vs toshiba")
    return _written(*keywords)


def keywords_of(rule: str) -> list[str]:
    return rule.split()[::2]


def occurrences(rule: str, cell: str) -> list[tuple[int, int]]:
    """Where each of the rule's keywords first stands in a cell."""
    first: dict[str, tuple[int, int]] = {}
    for found in WORD.finditer(cell[:MAX_CHARACTERS]):
        for word in words(found[0]):
            first.setdefault(word, found.span())
    return [first[keyword] for keyword in keywords_of(rule) if keyword in first]


class Keywords:
    """The words of every record. Pairs are given as the record numbers of their two ends."""

    def __init__(self, records: Records) -> None:
        fields = sorted(records.fields, key=lambda cells: sum(map(len, cells)) / max(1, sum(map(bool, cells))))
        # Each record's words in order. Joined, they take a fraction of the memory.
        self._texts = [" ".join(chain.from_iterable(map(words, cells))) for cells in zip(*fields, strict=True)]
        self._fields, self._stride = fields, 1 + records.size // RECORDS_TO_LEARN_FROM

    def discover(self, left: Ints, right: Ints) -> list[str]:
        """The pairs of words that are most often each other's nearest, among those that two records don't share."""
        sample = np.random.default_rng(0).permutation(len(left))[:PAIRS_TO_ALIGN]
        vocabulary, found = self._vocabulary, [np.zeros(0, np.int64)]
        for ours, theirs, closeness in self._alignments(left[sample], right[sample]):
            shared = ours[:, :, None] == theirs[:, None, :]
            closeness[shared.any(axis=2, keepdims=True) | shared.any(axis=1, keepdims=True)] = 0
            nearest = np.maximum(closeness.max(axis=2, keepdims=True), closeness.max(axis=1, keepdims=True))
            pair, one, other = np.nonzero((closeness == nearest) & (closeness > LEAST_CLOSENESS))
            found.append(pair_codes(ours[pair, one], theirs[pair, other], len(vocabulary)))
        codes, times = np.unique(np.concatenate(found), return_counts=True)
        best = np.argsort(-times, kind="stable")[: min(MOST_RULES, np.count_nonzero(times >= LEAST_ALIGNED))]
        ends = (divmod(code, len(vocabulary)) for code in codes[best].tolist())
        pairs = ((vocabulary[one], vocabulary[other]) for one, other in ends)
        return [_written(*pair) for pair in pairs if self._alternatives(*pair)]

    def rules(self, left: Ints, right: Ints, own: Sequence[str] = ()) -> Rules:
        """The user's `own` rules, as `parse` gives them, and then the discovered ones that cover enough."""
        texts = list(dict.fromkeys([*own, *self.discover(left, right)]))
        rules, owned = self.covering(texts, left, right), np.arange(len(texts)) < len(set(own))
        wide = rules.coverage >= LEAST_COVERAGE
        return rules.only(np.flatnonzero(owned | (wide & (np.cumsum(rules.coverage) <= MOST_COVERED))))

    def covering(self, texts: Sequence[str], left: Ints, right: Ints) -> Rules:
        """These rules on any pairs."""
        if not texts:
            return Rules.none(len(left))
        has, terms = incidence(map(str.split, self._texts), sorted({w for text in texts for w in keywords_of(text)}))
        has = has.astype(bool)
        ours, theirs = has[left], has[right]
        sides = (ours > theirs).tocsc(), (theirs > ours).tocsc()
        pairs_with = [dict(zip(terms, np.split(side.indices, side.indptr[1:-1]), strict=True)) for side in sides]
        covered = _intersections([keywords_of(text) for text in texts], pairs_with, len(left))
        starts = np.cumsum([0, *map(len, covered)])
        covers = csr_array((np.ones(starts[-1], bool), np.concatenate(covered), starts), (len(texts), len(left)))
        return Rules(texts, np.zeros(len(texts), np.int64), covers)

    def _alternatives(self, one: str, other: str) -> bool:
        """Whether a record says one word instead of the other. Function words, in any language, come together."""
        if not (self._is_keyword(one) and self._is_keyword(other)):
            return False
        ours, theirs = self._records_with[one], self._records_with[other]
        return len(ours & theirs) <= MOST_TOGETHER * min(len(ours), len(theirs))

    def _is_keyword(self, word: str) -> bool:
        """A number counts unless it is mostly part of a price, which differs from shop to shop."""
        return is_content(word) or (word[0].isdigit() and 2 * self._in_prices[word] < len(self._records_with[word]))

    @cached_property
    def _in_prices(self) -> Counter[str]:
        cells = (cell[:MAX_CHARACTERS].strip() for field in self._fields for cell in field[:: self._stride])
        return Counter(word for cell in cells for price in _PRICE.findall(cell) for word in set(words(price)))

    @cached_property
    def _records_with(self) -> dict[str, set[int]]:
        records = defaultdict(set)
        for at, text in enumerate(self._sample):
            for word in text.split():
                records[word].add(at)
        return records

    @cached_property
    def _sample(self) -> list[str]:
        return self._texts[:: self._stride]

    @cached_property
    def _vocabulary(self) -> list[str]:
        counts = Counter(chain.from_iterable(dict.fromkeys(text.split()) for text in self._sample))
        return [word for word, count in counts.most_common(VOCABULARY) if count > 1]

    @cached_property
    def _space(self) -> tuple[Ints, Vectors]:
        """Each record's first words as codes, and the words' vectors. Code -1 is padding, with a vector of 0."""
        code = {word: at for at, word in enumerate(self._vocabulary)}
        gap = [""] * 2  # no word is a neighbour of another record's
        sequence = np.array([code.get(word, -1) for text in self._sample for word in text.split() + gap])
        first = np.full((len(self._texts), ALIGNED_WORDS), -1)
        for row, text in zip(first, self._texts, strict=True):
            codes = [code[word] for word in dict.fromkeys(text.split()) if word in code][:ALIGNED_WORDS]
            row[: len(codes)] = codes
        return first, embed(sequence, len(code) + 1)

    def _alignments(self, left: Ints, right: Ints) -> Iterator[tuple[Ints, Ints, Vectors]]:
        """Some pairs at a time: the words of both ends, and the cosines between them."""
        first, vectors = self._space
        for start in range(0, len(left), CHUNK):
            ours, theirs = first[left[start : start + CHUNK]], first[right[start : start + CHUNK]]
            closeness = vectors[ours] @ vectors[theirs].transpose(0, 2, 1)
            yield ours, theirs, closeness * (ours >= 0)[:, :, None] * (theirs >= 0)[:, None, :]


def _intersections(rules: Iterable[Sequence[str]], pairs_with: Sequence[dict[str, Ints]], pairs: int) -> list[Ints]:
    """Each rule's pairs, given the pairs in which only the left end has a word, and those where only the right does.

    The commoner keyword's pairs are marked once for all its rules, so a rule costs only as much as its rarer word.
    """
    ours, theirs = pairs_with
    partners = defaultdict(list)
    for at, keywords in enumerate(rules):
        rare, common = sorted(keywords, key=lambda word: len(ours[word]) + len(theirs[word]))
        partners[common].append((at, rare))
    side, covered = np.zeros(pairs, np.int8), {}
    for common, others in partners.items():
        side[ours[common]], side[theirs[common]] = 1, 2
        for at, rare in others:
            covered[at] = np.sort(np.append(theirs[rare][side[theirs[rare]] == 1], ours[rare][side[ours[rare]] == 2]))
        side[ours[common]] = side[theirs[common]] = 0
    return [covered[at] for at in range(len(covered))]


def _written(*keywords: str) -> str:
    return " vs ".join(sorted(keywords))
