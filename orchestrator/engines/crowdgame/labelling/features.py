"""What the model sees of each item, and which items are related. Nothing here knows of any one relation."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from orchestrator.arrays import Floats, Ints, Vectors
from orchestrator.engines.crowdgame.labelling.passages import MENTION, Passages, spread, tokens
from orchestrator.learning.embeddings import with_prototypes
from orchestrator.learning.hashing import Family, hashed, joint
from orchestrator.learning.lsa import topics
from orchestrator.learning.words import FRAME_WORDS, is_content, stem

REACH = 20  # tokens from a mention, past which nothing is read
FADING = 4.0  # tokens from a mention, over which a word's weight falls to 1/e
PATTERN = 8  # tokens between the mentions, up to which they count as a whole too
NAME_WORDS = 4  # of a mention
PLAIN_TOPICS, RELATION_TOPICS = 4.0, 1.5  # the spread of the topics' weights

# The log-odds of "yes" before any answer.
PLAIN_START, RELATION_START = -1.0, -2.0
QUESTION_WORD = 2.0  # for sharing a word with the question
LIKENESS = 10.0  # for each unit of cosine between an item's embedding and a description's
COMMON = 0.3  # a word in this share of the items tells nothing, even if the question has it
DISTANCE = 0.4  # lost for each e-fold of the distance between the mentions


@dataclass(frozen=True)
class Features:
    """Each matrix has a row for each item. In plain labelling, those from `names` on have no columns."""

    fitted: int  # the campaign's own items. Any after them are only to be predicted, and shape no feature
    wording: csr_array
    topics: Vectors
    embeddings: Vectors  # as from `smoothed`; no columns if there are none
    names: csr_array
    # Items that share a column here have the same two entities, one entity, one mention, or their text in common.
    same_pair: csr_array
    same_entity: csr_array
    same_mention: csr_array
    same_text: csr_array


def describe(passages: Passages, embeddings: Vectors, fitted: int) -> Features:
    reader, items = _Reader(passages), len(passages)
    if not passages.relation:
        nothing = [csr_array((items, 0), dtype=np.float32)] * 5
        wording = hashed(items, reader.plain, fitted)
        return Features(fitted, wording, PLAIN_TOPICS * topics(wording, fitted), embeddings, *nothing)
    starts, ends = passages.mentions.T
    wording = hashed(items, lambda rows: [*reader.context(rows), *reader.layout(rows)], fitted)
    return Features(
        fitted,
        wording,
        RELATION_TOPICS * topics(wording, fitted),
        embeddings,
        names=hashed(items, reader.names, fitted),
        same_pair=hashed(items, lambda rows: [reader.name_pairs(rows, 1.0)]),
        same_entity=hashed(items, lambda rows: [_each(1.0, *map(reader.spelling, starts[:, rows], ends[:, rows]))]),
        same_mention=hashed(items, lambda rows: [_each(1.0, *starts[:, rows])]),
        same_text=hashed(items, lambda rows: [_each(1.0, passages.bounds[rows, 0])]),
    )


def starting_scores(passages: Passages, features: Features, descriptions: Sequence[str], likeness: Vectors) -> Vectors:
    """Items x classes, before any answer. `likeness` has the cosines between their embeddings.

    A class is likelier for an item that shares a word with its description, or is like it. A class with no
    description is "no": that is the usual answer, and more so the further apart the mentions are.
    """
    scores = QUESTION_WORD * _Reader(passages).cued(descriptions, features.fitted) + LIKENESS * likeness
    if "" in descriptions and passages.relation:
        gap = passages.outline[3] - passages.outline[2]
        scores[:, descriptions.index("")] -= RELATION_START - DISTANCE * np.log1p(gap / FADING)
    elif "" in descriptions:
        scores[:, descriptions.index("")] -= PLAIN_START
    elif likeness.any():
        scores = with_prototypes(scores, features.embeddings, features.fitted, LIKENESS)
    return np.asarray(scores - scores.mean(axis=1, keepdims=True), np.float32)


class _Reader:
    def __init__(self, passages: Passages) -> None:
        self._passages = passages
        self._stem_codes: dict[str, int] = {}
        stems = [self._stem_codes.setdefault(stem(word), len(self._stem_codes)) for word in passages.vocabulary]
        self._stems = np.array(stems, passages.codes.dtype)[passages.masked]
        self._is_word = np.array([word.isalnum() for word in passages.vocabulary])
        self._mention_starts = np.unique(passages.mentions[..., 0])

    def cued(self, descriptions: Sequence[str], fitted: int) -> Vectors:
        """From 0 to 1, whether each item has a word of each description. One that several have is split among them."""
        cues = np.zeros((len(self._stem_codes), len(descriptions)), np.float32)
        for at, description in enumerate(descriptions):
            stems = {stem(word) for word in tokens(description) if is_content(word) and word not in FRAME_WORDS}
            cues[[self._stem_codes[each] for each in stems & self._stem_codes.keys()], at] = 1
        places = np.flatnonzero(cues.sum(axis=1)[self._stems])
        item, found = spread(*np.searchsorted(places, self._passages.bounds).T)
        cells = item, self._stems[places[found]]
        has = csr_array((np.ones(len(item), bool), cells), shape=(len(self._passages), len(cues)))
        cues *= (has[:fitted].sum(axis=0) < COMMON * fitted)[:, None] / np.maximum(cues.sum(axis=1, keepdims=True), 1)
        return np.asarray(np.minimum(has @ cues, 1))

    def plain(self, rows: Ints) -> Iterator[Family]:
        """Words, their stems and pairs of them. In a long text each counts for less."""
        start, end = self._passages.bounds[rows].T
        item, place = spread(start, end)
        words, strength = self._passages.codes, np.sqrt(4 / (4 + end - start))[item]
        yield Family(1.5, item, words[place], strength)
        yield Family(1.5, item, self._stems[place], strength)
        yield Family(1.0, item, joint(words[place], words[place + 1]), strength)
        yield _each(0.5, words[start])
        yield _steps(0.3, end - start, (3, 6, 12, 25, 50, 100, 200))

    def context(self, rows: Ints) -> Iterator[Family]:
        """The words around and between the mentions. They count most when they are close to both."""
        stems, swapped = self._stems, self._passages.swapped[rows]
        _, first, first_end, second, second_end, _ = self._passages.outline[:, rows]
        item, place = self._passages.around(rows, REACH)
        item, place = item[stems[place] != MENTION], place[stems[place] != MENTION]
        to_first = np.maximum(first[item] - place, place + 1 - first_end[item])
        to_second = np.maximum(second[item] - place, place + 1 - second_end[item])
        nearness = np.exp((1 - np.minimum(to_first, to_second)) / FADING)
        yield Family(1.0, item, stems[place], 0.15 + nearness * _closeness(np.maximum(to_first, to_second)))
        item, place = spread(np.maximum(first_end, second - REACH) - 1, second)
        closeness = _closeness(second - first_end)[item]
        yield Family(0.5, item, joint(stems[place], stems[place + 1]), closeness)
        yield Family(0.4, item, joint(stems[place], swapped[item]), closeness)
        item, place = spread(np.maximum(first_end, second - 4), second)
        yield Family(0.4, item, stems[place], np.exp((place + 1 - second[item]) / FADING))
        beside = first - 1, first_end, second - 1, second_end
        yield _each(0.25, *(joint(side, stems[place], swapped) for side, place in enumerate(beside)))
        short = np.flatnonzero(second - first_end <= PATTERN)
        pattern = _sequence(stems, first_end[short], second[short])
        yield Family(0.5, short, pattern)
        yield Family(1.2, short, joint(pattern, swapped[short]))

    def layout(self, rows: Ints) -> Iterator[Family]:
        """How far apart the mentions are, how many others there are, and how alike the two are."""
        start, first, first_end, second, second_end, end = outline = self._passages.outline[:, rows]
        mentions, codes = np.searchsorted(self._mention_starts, outline), self._passages.codes
        yield _steps(0.3, second - first_end, (0, 1, 2, 4, 7, 12, 20, 35))
        yield _steps(0.3, mentions[3] - mentions[2], (0, 1, 2))
        yield _steps(0.3, mentions[5] - mentions[0], (2, 3, 4, 6))
        yield _steps(0.3, end - start, (20, 40, 70))
        yield _steps(0.3, first - start, (0, 5, 20))
        yield _each(0.3, joint(np.minimum(first_end - first, 3), np.minimum(second_end - second, 3)))
        yield _each(0.3, self._passages.swapped[rows])
        yield _each(0.5, joint(codes[first] == codes[second], codes[first_end - 1] == codes[second_end - 1]))

    def names(self, rows: Ints) -> Iterator[Family]:
        """The words of the mentions, alone and in pairs, so that "Curie" shares in what "Marie Curie" has learned."""
        ours, theirs = self._name_words(rows)
        for weight, words in (0.3, ours), (0.3, theirs), (0.5, np.hstack([ours, theirs])):
            item, at = np.nonzero(words >= 0)
            yield Family(weight, item, words[item, at], _shares(item))
        yield self.name_pairs(rows, 1.8)

    def name_pairs(self, rows: Ints, weight: float) -> Family:
        """Each word of one mention with each of the other, in either order."""
        ours, theirs = self._name_words(rows)
        item, one, other = np.nonzero((ours >= 0)[:, :, None] & (theirs >= 0)[:, None, :])
        pair = np.sort([ours[item, one], theirs[item, other]], axis=0)
        return Family(weight, item, joint(*pair), _shares(item))

    def spelling(self, starts: Ints, ends: Ints) -> Ints:
        return _sequence(self._passages.codes, starts, ends)

    def _name_words(self, rows: Ints) -> list[Ints]:
        """For the subject and for the object, the codes of its last words, padded with -1."""
        found = []
        for start, end in self._passages.mentions[rows].transpose(1, 2, 0):
            place = end[:, None] - 1 - np.arange(NAME_WORDS)
            words = self._passages.codes[np.maximum(place, 0)]
            found.append(np.where((place >= start[:, None]) & self._is_word[words], words, -1))
        return found


def _each(weight: float, *keys: Ints) -> Family:
    """From arrays with one key for each item."""
    return Family(weight, np.tile(np.arange(len(keys[0])), len(keys)), np.concatenate(keys))


def _steps(weight: float, values: Ints, cuts: tuple[int, ...]) -> Family:
    """A feature for each cut that the value exceeds, so that near values share most of their weight."""
    item, cut = np.nonzero(values[:, None] > np.array(cuts))
    return Family(weight, item, cut)


def _sequence(codes: Ints, starts: Ints, ends: Ints) -> Ints:
    """One key for each run of codes."""
    owner, place = spread(starts, ends)
    keys = np.zeros(len(starts), np.int64)
    np.add.at(keys, owner, joint(codes[place], place - starts[owner]))
    return keys


def _closeness(distance: Ints) -> Floats:
    return np.asarray(np.sqrt(4 / (3 + np.maximum(distance, 1))))


def _shares(item: Ints) -> Floats:
    """Strengths that give each item a vector of length one."""
    return np.asarray(np.bincount(item)[item] ** -0.5)
