"""Plain text as safe HTML, with the words that matter marked."""

import re
from collections.abc import Iterable, Sequence
from typing import cast
from unicodedata import normalize

from markupsafe import Markup, escape
from rapidfuzz.distance import Prefix

Span = tuple[int, int]
Mark = Span | tuple[int, int, str]  # the third is KEYWORD, or a letter that stands for the marked name

KEYWORD = "keyword"
CELL_LIMIT = 700  # characters: more than a worker reads of one cell, so the rest is folded away
VALUE_WORDS = 2  # a cell this short is one value, such as a price or a surname
LATER_DIFFERENCES, CONTEXT = 3, 40  # how many are quoted from past the limit, and with how many characters around
LONGEST_WORD = 15  # characters by which an excerpt grows, so as not to split one
SHORTENED = Markup(" <small>[… shortened]</small>")

_UNSPACED = "\u3040-\u30ff\u3400-\u9fff"  # kana and Han, which are compared character by character
_WORD = re.compile(f"[{_UNSPACED}]|[^\\s{_UNSPACED}]+")
_PUNCTUATION = ".,;:!?()[]\"'“”‘’"


def highlight(text: str, spans: Iterable[Mark]) -> Markup:
    """Put each span in <mark>. Spans may overlap, and come in any order."""
    pieces, done = [], 0
    for start, end, *kind in sorted(spans):
        start, end = max(start, done), min(end, len(text))
        if start < end:
            pieces += [escape(text[done:start]), _opening(*kind), escape(text[start:end]), "</mark>"]
            done = end
    return Markup("".join([*pieces, escape(text[done:])]))


def terms(text: str, keywords: Sequence[str], letters: Sequence[str]) -> Markup:
    """A rule's words, with its keywords and letters marked as they are in its examples."""
    marks: list[Mark] = []
    for keyword in keywords:
        marks += [(*found.span(), KEYWORD) for found in re.finditer(re.escape(f"“{keyword}”"), text)]
    for letter in letters:
        marks += [(*found.span(), "") for found in re.finditer(f"(?<![A-Za-z]){letter}(?![A-Za-z])", text)]
    return highlight(text, marks)


def differences(text: str, other: str, limit: int = CELL_LIMIT, elsewhere: str = "") -> Markup:
    """Mark the words of `text` that `other` lacks, whatever their order, letter case and hyphens.

    Nothing is marked against a blank, which is a gap in the data and not a difference. What one record's name
    says, another may say in its description, so a phrase is also looked for `elsewhere` in the other record.
    Where nothing differs up to the `limit`, the first differences past it are quoted.
    """
    text, other = normalize("NFC", text), normalize("NFC", other)
    spans = _differing(text, other, elsewhere)
    shown = highlight(text[:limit], spans)
    if len(text) <= limit:
        return shown
    parting = Prefix.similarity(text, other) if text != other else 0
    places = [] if spans and spans[0][0] < limit else [start for start, _ in spans[:LATER_DIFFERENCES]]
    places += [parting] if parting >= limit else []
    quoted = _passages(text, spans, [(max(limit, at - CONTEXT), at + 2 * CONTEXT) for at in places])
    return shown + (Markup('<span class="later"> {}</span>').format(quoted) if places else SHORTENED)


def rest(text: str, other: str, elsewhere: str, room: int) -> Markup:
    """What `differences` cuts off, marked in the same way, as far as `room` bytes go."""
    text = normalize("NFC", text)
    spans = _differing(text, normalize("NFC", other), elsewhere)
    end = CELL_LIMIT + room
    while len((shown := _part(text, spans, CELL_LIMIT, end)).encode(errors="replace")) > room:
        end = CELL_LIMIT + (end - CELL_LIMIT) * 3 // 4
    return shown + (SHORTENED if end < len(text) else "")


def shortened(text: str, limit: int = CELL_LIMIT) -> Markup:
    return differences(text, "", limit)


def excerpt(text: str, spans: Sequence[Mark], margin: int) -> Markup:
    """`highlight`, keeping only `margin` characters on either side of each span."""
    windows = [(max(0, span[0] - margin), span[1] + margin) for span in spans]
    return _passages(text, spans, windows or [(0, 2 * margin)])


def _passages(text: str, spans: Sequence[Mark], windows: Iterable[Span]) -> Markup:
    """These parts of the text, in whole words, with an ellipsis for whatever lies around them."""
    parts: list[Span] = []
    for start, end in sorted(windows):
        start = (text.rfind(" ", start - LONGEST_WORD, start) + 1 or start) if start > LONGEST_WORD else 0
        end = max(text.find(" ", end, end + LONGEST_WORD), end)
        if parts and start <= parts[-1][1]:
            start, end = parts[-1][0], max(end, parts.pop()[1])
        parts.append((start, end))
    kept = Markup(" … ").join(_part(text, spans, *part) for part in parts)
    return ("… " if parts and parts[0][0] else "") + kept + (" …" if parts and parts[-1][1] < len(text) else "")


def _part(text: str, spans: Sequence[Mark], start: int, end: int) -> Markup:
    moved = [(span[0] - start, span[1] - start, *span[2:]) for span in spans]
    return highlight(text[start:end], cast("list[Mark]", moved))


def _opening(kind: str | None = None) -> str:
    if kind is None:
        return "<mark>"
    if kind == KEYWORD:
        return '<mark class="keyword">'
    return f'<mark class="name"><b class="letter">{escape(kind)}</b>&nbsp;' if kind else '<mark class="letter">'


def _differing(text: str, other: str, elsewhere: str) -> list[Span]:
    spans: list[Span] = []
    if other.strip():
        theirs = _vocabulary(f"{other} {elsewhere}" if len(text.split()) > VALUE_WORDS else other)
        in_run = False
        for word in _WORD.finditer(text):
            differs = _spelling(word[0]) not in theirs
            if differs:
                spans.append((spans.pop()[0] if in_run else word.start(), word.end()))
            in_run = differs
    return spans


def _vocabulary(text: str) -> set[str]:
    return {"", *map(_spelling, set(_WORD.findall(normalize("NFC", text))))}


def _spelling(word: str) -> str:
    bare = word.strip(_PUNCTUATION).casefold()
    return bare if bare[1:].isdigit() else bare.replace("-", "")  # "-5" is not "5"
