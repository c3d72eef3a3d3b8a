"""The items' texts as one long run of tokens, with the places of their mentions."""

import re
import unicodedata
from array import array
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import count, pairwise

import numpy as np
import regex

from orchestrator.arrays import Ints

_TOKEN = regex.compile(
    r"[\p{Han}\p{Hiragana}\p{Katakana}]|[\p{L}\p{M}\p{N}--\p{Han}\p{Hiragana}\p{Katakana}]+|\S", regex.V1
)
_ASCII_TOKEN = re.compile(r"[a-z0-9]+|\S")  # the same on plain text, and much quicker
_QUOTES = str.maketrans("‘’“”", "''\"\"")

GAP, MENTION = 0, 1  # the codes of what lies between two texts, and of any mention seen from outside


def tokens(text: str) -> list[str]:
    """Words and punctuation marks, without case. Chinese and Japanese go a character at a time."""
    if text.isascii():
        return _ASCII_TOKEN.findall(text.lower())
    return list(_TOKEN.findall(unicodedata.normalize("NFKC", text).translate(_QUOTES).casefold()))


def occurrences(phrase: str, text: str) -> list[tuple[int, int]]:
    """Where the phrase's tokens stand in the text, as character offsets."""
    wanted = tokens(phrase)
    placed = [(token, found.start(), found.end()) for found in _TOKEN.finditer(text) for token in tokens(found[0])]
    runs = (placed[at : at + len(wanted)] for at in range(len(placed)))
    return [(run[0][1], run[-1][2]) for run in runs if run and [token for token, _, _ in run] == wanted]


@dataclass(frozen=True)
class Passages:
    """A text that several items share is kept once. All places count tokens, and ends are exclusive."""

    vocabulary: Sequence[str]
    codes: Ints
    bounds: Ints  # items x (start, end)
    mentions: Ints  # items x (subject, object) x (start, end); no mentions in plain labelling

    @classmethod
    def read(cls, texts: Sequence[str], mentions: Ints) -> "Passages":
        """From each item's text, and its mentions as character offsets."""
        sharing = defaultdict(list)
        for item, text in enumerate(texts):
            sharing[text].append(item)
        code = defaultdict(count(MENTION + 1).__next__, {"": GAP, " ": MENTION})
        codes = array("i", [GAP])
        places = np.column_stack([np.zeros(len(texts), int), list(map(len, texts)), mentions.reshape(len(texts), -1)])
        for text, items in sharing.items():
            rows, place = places[items].tolist(), {0: len(codes)}
            for start, end in pairwise(sorted({cut for row in rows for cut in row})):
                codes.extend(map(code.__getitem__, tokens(text[start:end])))
                place[end] = len(codes)
            codes.append(GAP)
            places[items] = [[place[cut] for cut in row] for row in rows]
        return cls(list(code), np.asarray(codes), places[:, :2], places[:, 2:].reshape(mentions.shape))

    def __len__(self) -> int:
        return len(self.bounds)

    @property
    def relation(self) -> bool:
        return self.mentions.size > 0

    def around(self, rows: Ints, reach: int) -> tuple[Ints, Ints]:
        """The places within `reach` of these items' mentions, or all their places if they have none, as in `spread`."""
        if not self.relation:
            return spread(*self.bounds[rows].T)
        start, first, first_end, second, second_end, end = self.outline[:, rows]
        inside = np.minimum(first_end + reach, second)
        starts = np.maximum(start, first - reach), first_end, np.maximum(inside, second - reach), second_end
        ends = first, inside, second, np.minimum(end, second_end + reach)
        owner, place = spread(np.column_stack(starts).ravel(), np.column_stack(ends).ravel())
        return owner // len(starts), place

    @cached_property
    def masked(self) -> Ints:
        """The codes, with `MENTION` for every token of any item's mention."""
        depth = np.zeros(len(self.codes) + 1, np.int32)
        np.add.at(depth, self.mentions[..., 0], 1)
        np.add.at(depth, self.mentions[..., 1], -1)
        return np.where(np.cumsum(depth[:-1], dtype=np.int32) > 0, MENTION, self.codes)

    @cached_property
    def outline(self) -> Ints:
        """Six rows: where each item's text starts, its first mention starts and ends, its second too, and it ends."""
        if not self.relation:
            return self.bounds.T[[0, 0, 0, 1, 1, 1]]
        ordered = np.where(self.swapped[:, None, None], self.mentions[:, ::-1], self.mentions)
        return np.maximum.accumulate([self.bounds[:, 0], *ordered.reshape(-1, 4).T, self.bounds[:, 1]])

    @cached_property
    def swapped(self) -> Ints:
        """Whether the object comes before the subject."""
        return np.asarray(self.mentions[:, 1, 0] < self.mentions[:, 0, 0])


def spread(starts: Ints, ends: Ints) -> tuple[Ints, Ints]:
    """Every place in each of these ranges: the range's number, and the place."""
    lengths = np.maximum(ends - starts, 0)
    owner = np.repeat(np.arange(len(starts)), lengths)
    return owner, np.arange(len(owner)) + (starts - np.cumsum(lengths) + lengths)[owner]
