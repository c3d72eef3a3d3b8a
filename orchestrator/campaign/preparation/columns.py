"""What a table's columns look like they are for."""

import re
from collections.abc import Sequence

from orchestrator.inputs.cells import number
from orchestrator.inputs.personal import is_personal
from orchestrator.inputs.tables import Table

SENTENCE_WORDS = 6  # a column that averages fewer holds names, not text
COUNTER_DIGITS = 6  # two files may share numbers this short by chance

_ID = re.compile(r"(?i:(^|[\W_])(id|uid|uuid)$)|[a-z]I[Dd]$")
_CODE = re.compile(r"(?=.*\d)[\w-]{1,64}")
_PLACE = re.compile(r"(?i)zip|post")
_TEXT = re.compile(r"(?i)text|sentence|passage|tweet|post|review|comment|abstract|message")


def id_column(table: Table, others: Sequence[Table] = ()) -> str | None:
    """One called `id`, whose faults are errors; or else one named like it, or a first column of codes.

    An id is neither compared nor shown. So a postcode or a national id won't do, nor a part number that `others`
    have too.
    """
    if table.has("id"):
        table.ids("id")
        return table.columns[table.position("id")]
    names = [name for name in filter(_ID.search, table.columns) if not is_personal(name, table.column(name))]
    first = table.columns[0]
    codes = table.column(first)
    if all(map(_CODE.fullmatch, codes)) and not (_PLACE.search(first) or is_personal(first, codes)):
        telling = {code for code in codes if not code.isdigit() or len(code) > COUNTER_DIGITS}
        if all(telling.isdisjoint(row) for other in others for row in other.rows):
            names.append(first)
    return next((name for name in names if len(set(table.column(name)) - {""}) == len(table)), None)


def text_column(table: Table) -> str | None:
    """One called `text`, or else the wordiest, if possible not a personal one. Never an id."""

    def rank(name: str) -> tuple[bool, float]:
        words = _words(cells := table.column(name))
        return not is_personal(name, cells if words < SENTENCE_WORDS else ()), words

    names = [name for name in table.columns if not (_ID.search(name) or all(map(_CODE.fullmatch, table.column(name))))]
    return "text" if table.has("text") else max(names, key=rank, default=None)


def holds_passages(table: Table) -> bool:
    name = text_column(table)
    return table.has("text") or bool(name and _TEXT.search(name) and _words(table.column(name)) >= SENTENCE_WORDS)


def hierarchies(table: Table) -> list[list[str]]:
    """The columns of categories in chains, broadest first, where a value all but fixes the one above it."""
    values = {name: set(table.column(name)) - {""} for name in table.columns}
    categories = [name for name, seen in values.items() if any(number(cell) is None for cell in seen)]
    categories = [name for name in categories if not is_personal(name, table.column(name))]
    chains: list[list[str]] = []
    for name in sorted(categories, key=lambda name: len(values[name])):
        if chain := next((chain for chain in chains if _lies_within(table, name, chain[-1])), None):
            chain.append(name)
        else:
            chains.append([name])
    return chains


def _lies_within(table: Table, inner: str, outer: str) -> bool:
    """A tenth of the names may recur elsewhere, as "Central" does among regions."""
    paths = {pair for pair in zip(table.column(inner), table.column(outer), strict=True) if all(pair)}
    return len(paths) <= 1.1 * len({name for name, _ in paths})


def _words(cells: Sequence[str]) -> float:
    return sum(cell.count(" ") + 1 for cell in cells) / len(cells)
