"""Plain text as safe HTML, with the words that matter marked."""

import re
from collections.abc import Iterable, Sequence

from markupsafe import Markup, escape

Span = tuple[int, int]

CELL_LIMIT = 700  # characters: more than a worker reads of one cell, and 18 pairs still fit in a HIT
VALUE_WORDS = 2  # a cell this short is one value, such as a price or a surname
SHORTENED = Markup(" <small>[… shortened]</small>")

_UNSPACED = "\u3040-\u30ff\u3400-\u9fff"  # kana and Han, which are compared character by character
_WORD = re.compile(f"[{_UNSPACED}]|[^\\s{_UNSPACED}]+")
_PUNCTUATION = ".,;:!?()[]\"'“”‘’"


def highlight(text: str, spans: Iterable[Span]) -> Markup:
    """Put each span in <mark>. Spans may overlap, and come in any order."""
    pieces, done = [], 0
    for start, end in sorted(spans):
        start = max(start, done)
        if start < end:
            pieces += [escape(text[done:start]), "<mark>", escape(text[start:end]), "</mark>"]
            done = end
    return Markup("".join([*pieces, escape(text[done:])]))


def differences(text: str, other: str, limit: int = CELL_LIMIT, elsewhere: str = "") -> Markup:
    """Mark the words of `text` that `other` lacks, whatever their order, letter case and hyphens.

    Nothing is marked against a blank, which is a gap in the data and not a difference. What one record's name
    says, another may say in its description, so a phrase is also looked for `elsewhere` in the other record.
    """
    shown = text[:limit]
    spans: list[Span] = []
    if other.strip():
        is_phrase = len(shown.split()) > VALUE_WORDS
        theirs = _vocabulary(f"{other} {elsewhere}" if is_phrase else other)
        in_run = False
        for word in _WORD.finditer(shown):
            differs = _spelling(word[0]) not in theirs
            if differs:
                spans.append((spans.pop()[0] if in_run else word.start(), word.end()))
            in_run = differs
    return highlight(shown, spans) + (SHORTENED if len(text) > limit else "")


def shortened(text: str, limit: int = CELL_LIMIT) -> Markup:
    return differences(text, "", limit)


def excerpt(text: str, spans: Sequence[Span], margin: int) -> Markup:
    """`highlight`, keeping only `margin` characters before the first span and after the last."""
    start = max(0, min((start for start, _ in spans), default=0) - margin)
    end = max((end for _, end in spans), default=margin) + margin
    kept = highlight(text[start:end], [(first - start, last - start) for first, last in spans])
    return ("… " if start else "") + kept + (" …" if end < len(text) else "")


def _vocabulary(text: str) -> set[str]:
    return {"", *map(_spelling, set(_WORD.findall(text)))}


def _spelling(word: str) -> str:
    bare = word.strip(_PUNCTUATION).casefold()
    return bare if bare[1:].isdigit() else bare.replace("-", "")  # "-5" is not "5"
