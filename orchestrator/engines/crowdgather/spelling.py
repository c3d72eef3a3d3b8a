"""Name normalisation, and similarity by optimal string alignment distance on letters and on a phonetic key."""

import re
import unicodedata
from collections.abc import Sequence
from functools import lru_cache

import numpy as np
from rapidfuzz import process
from rapidfuzz.distance import OSA

from orchestrator.arrays import Floats, Ints

_ACCENTS = re.compile("(?<=[a-zα-ω])[\u0300-\u036f]+")  # in other scripts a mark makes another letter
_BARE_LETTERS = str.maketrans({"ø": "o", "ł": "l", "đ": "d", "ı": "i", "æ": "ae", "œ": "oe", "&": " and "})
_APOSTROPHES = re.compile("['’‘`ʻ]")
_NUMBER = re.compile(r"\d+")
_SPACING = re.compile(r"(?<!\d) | (?!\d)")  # "1 11" is not "11 1"
_SOUNDS = [
    (re.compile(spelling, re.MULTILINE), sound)
    for spelling, sound in [
        ("ph", "f"),
        ("c(?=[eiy])|z", "s"),
        ("ck|c|q", "k"),
        ("(?<=.)h", ""),
        ("e$", ""),
        ("[aeiouy]+", "a"),
        (r"(.)(?=\1)", ""),
    ]
]
# Not a stemmer: that would also join different names, such as "Universe" and "University".
_PLURALS = [
    (re.compile(ending), singular)
    for ending, singular in [
        ("mice$", "mouse"),
        ("geese$", "goose"),
        ("ies$", "y"),
        ("(?<=[la])ves$", "f"),
        ("(?:(?<=ss|ch|sh)|(?<=[xo]))es$", ""),
        ("(?<![sui])s$", ""),
    ]
]
SHORTEST_PLURAL = 4  # letters: "gas" and "CBS" are not plurals
SLIP_OF_THE_FINGER = 0.1  # the most by which the sounds count as less alike than the letters
OTHER_INITIAL = 0.1  # taken off the similarity, since people seldom get the first sound wrong


@lru_cache(maxsize=1 << 17)
def words(text: str) -> tuple[str, ...]:
    """The words, without case, accents or punctuation. Symbols that tell names apart (C, C++, C#) stay."""
    if text.isascii() and text.replace(" ", "").isalnum():
        return tuple(text.lower().split())
    plain = unicodedata.normalize("NFKD", _APOSTROPHES.sub("", text)).casefold().translate(_BARE_LETTERS)
    kept = (c if c == "#" or unicodedata.category(c)[0] in "LMNS" else " " for c in _ACCENTS.sub("", plain))
    return tuple("".join(kept).split())


def is_cased(text: str) -> bool:
    """Whether it is neither all in small letters nor all in capitals."""
    return not (text.islower() or text.isupper())


def label(text: str) -> str:
    """The form in which an attribute's values are compared. "01" and "1" are one code."""
    return "".join(word.lstrip("0") or "0" if word.isdecimal() else word for word in words(text))


@lru_cache(maxsize=1 << 17)
def fold(name: str) -> str:
    """The form in which names are compared: without spacing, a leading "the" or an English plural."""
    parts = list(words(name))
    if len(parts) > 1 and parts[0] == "the":
        del parts[0]
    joined = _SPACING.sub("", " ".join(parts))
    if joined.endswith(("s", "e")) and len(parts[-1]) >= SHORTEST_PLURAL:
        for ending, singular in _PLURALS:
            if ending.search(joined):
                return ending.sub(singular, joined)
    return joined


def similarities(names: Sequence[str], one: Ints, other: Ints) -> Floats:
    """For pairs of the names, from 0 to 1: the mean of the edit similarities of the letters and of the sounds.

    Only the words that differ count, so that "Ely Food Bank" is no nearer to "Ash Food Bank" than "Ely" is
    to "Ash". Names with different numbers in them are not similar at all.
    """
    numbers = np.unique([" ".join(_NUMBER.findall(name)) for name in names], return_inverse=True)[1]
    texts, sides = [*map(fold, names)], np.array([one, other])
    several = np.array([len(words(name)) > 1 for name in names], dtype=bool)
    for at in np.flatnonzero(several[one] | several[other]).tolist():
        left, right = names[one[at]], names[other[at]]
        if not set(words(left)).isdisjoint(words(right)):
            sides[:, at] = len(texts), len(texts) + 1
            texts += fold(" ".join(own_words(left, right))), fold(" ".join(own_words(right, left)))
    heard = _sounds(texts)
    letters, sounds = (
        process.cpdist(*np.array(forms, dtype=object)[sides], scorer=OSA.normalized_similarity, dtype=np.float64)
        for forms in (texts, heard)
    )
    initials = np.array([sound[:1] for sound in heard])[sides]
    alike = (letters + np.maximum(sounds, letters - SLIP_OF_THE_FINGER)) / 2
    scores: Floats = (alike - OTHER_INITIAL * (initials[0] != initials[1])) * (numbers[one] == numbers[other])
    return scores


def is_part(one: str, other: str) -> bool:
    """Whether one name starts or ends the other, as "chimp" does "chimpanzee". "Ward 1" is no part of "Ward 12"."""
    short, long = sorted([fold(one), fold(other)], key=len)
    return (long.startswith(short) or long.endswith(short)) and _NUMBER.findall(one) == _NUMBER.findall(other)


def own_words(name: str, other: str) -> list[str]:
    return [word for word in words(name) if word not in words(other)]


def _sounds(texts: Sequence[str]) -> list[str]:
    lines = "\n".join(texts)
    for spelling, sound in _SOUNDS:
        lines = spelling.sub(sound, lines)
    return lines.split("\n")
