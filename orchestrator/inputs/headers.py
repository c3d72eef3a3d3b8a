"""Which row of a file is its header, and when two column names are the same."""

import re
import unicodedata
from collections.abc import Sequence
from statistics import median_high

SAMPLE_ROWS = 200  # the header, the separator and the sheet are judged on this many rows

Row = list[str]


def column_key(name: str) -> str:
    """`Left ID`, `left-id` and `left_id` are one name."""
    return re.sub(r"[\s_-]+", "_", unicodedata.normalize("NFKC", name).casefold().strip())


def names_all(row: Row, required: Sequence[str]) -> bool:
    return set(map(column_key, required)) <= set(map(column_key, row))


def extent(row: Row) -> int:
    """The row's length without its trailing blanks."""
    return next((at for at in range(len(row), 0, -1) if row[at - 1]), 0)


def is_fence(row: Row) -> bool:
    """The line before or after a table that was copied from Markdown."""
    return row[0].startswith(("```", "~~~")) and bool(re.fullmatch(r"(```+|~~~+)\w*", "".join(row)))


def find_header(sample: Sequence[Row], required: Sequence[str]) -> int | None:
    """The first row that has the required names, or else the first that is no title. None: all are blank."""
    filled = [at for at, row in enumerate(sample) if any(row) and not is_fence(row)]
    if not filled:
        return None
    named = [at for at in filled if required and names_all(sample[at], required)]
    width = median_high(extent(sample[at]) for at in filled)
    return (named or [at for at in filled if not _is_title(sample, at, width)] or filled)[0]


def _is_title(sample: Sequence[Row], at: int, width: int) -> bool:
    """A title is far narrower than the table, or narrower and set off as a comment or by a blank row."""
    row = sample[at]
    set_off = row[0].startswith("#") or not any(map(any, sample[at + 1 : at + 2]))
    return extent(row) < width and (set_off or 2 * sum(map(bool, row)) <= width)
