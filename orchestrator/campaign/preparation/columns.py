"""What a table's columns look like they are for."""

import re
from collections.abc import Sequence

from orchestrator.inputs.cells import number
from orchestrator.inputs.tables import Table

SENTENCE_WORDS = 6  # a column that averages fewer holds names, not text

_ID = re.compile(r"(?i:(^|[\W_])(id|uid|uuid|key|sku|code|ref|no|nr|number)\W*$)|[a-z]I[Dd]$|^#$")
_TEXT = re.compile(r"(?i)text|sentence|passage|tweet|post|review|comment|abstract|message")
_PERSONAL = re.compile(
    r"(?i)e.?mail|phone|mobile|social.?security|birth|passport|password|salary"
    r"|(^|[\W_])(ssn|dob|iban|tel)($|[\W_])"
)


def id_column(table: Table) -> str | None:
    """One called `id`, whose faults are errors; else the first that is named or made like one and can serve."""
    if table.has("id"):
        table.ids("id")
        return table.columns[table.position("id")]
    first = table.columns[0]
    coded = all(re.fullmatch(r"[\w-]*\d[\w-]*", cell) for cell in table.column(first))
    for name in [*filter(_ID.search, table.columns), *([first] if coded else [])]:
        cells = table.column(name)
        if all(cells) and len(set(cells)) == len(cells) and not is_personal(name):
            return name
    return None


def is_personal(column: str) -> bool:
    return bool(_PERSONAL.search(column))


def text_column(table: Table) -> str:
    """One called `text`, or else the wordiest."""
    return "text" if table.has("text") else max(table.columns, key=lambda name: _words(table.column(name)))


def holds_passages(table: Table) -> bool:
    name = text_column(table)
    return table.has("text") or (bool(_TEXT.search(name)) and _words(table.column(name)) >= SENTENCE_WORDS)


def hierarchies(table: Table) -> list[list[str]]:
    """The columns of categories in chains, broadest first, where a value all but fixes the one above it."""
    values = {name: set(table.column(name)) - {""} for name in table.columns}
    categories = [name for name, seen in values.items() if any(number(cell) is None for cell in seen)]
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
