"""Text that mixes writing directions, by the Unicode bidirectional algorithm (UAX #9)."""

import re
from collections import Counter
from collections.abc import Sequence
from unicodedata import bidirectional

MARKS = {"ltr": "\u200e", "rtl": "\u200f"}  # invisible, and as the first character they set a line's direction

_CONTROLS = re.compile("[\u202a-\u202e\u2066-\u2069]")


def direction(text: str, names: Sequence[tuple[int, int]] = ()) -> str:
    """That of most letters outside the `names`. Browsers go by the first letter, which may be a foreign name's."""
    classes = Counter(map(bidirectional, text))
    for start, end in names:
        classes.subtract(map(bidirectional, text[start:end]))
    lead = classes["R"] + classes["AL"] - classes["L"]
    return "rtl" if lead > 0 else direction(text) if names and not lead else "ltr"


def isolated(name: str, line: str = "ltr") -> str:
    """A name that can't reorder the line around it. One that runs the same way as a left-to-right line is unchanged."""
    name = _CONTROLS.sub("", name)
    return f"\u2068{name}\u2069" if line == "rtl" or {"R", "AL", "AN"} & set(map(bidirectional, name)) else name
