"""What a table's columns look like they are for."""

import os
import re
from collections.abc import Sequence

from orchestrator.inputs.cells import number
from orchestrator.inputs.image_files import located
from orchestrator.inputs.personal import is_personal
from orchestrator.inputs.tables import Table

SENTENCE_WORDS = 6  # a column that averages fewer holds names, not text
COUNTER_DIGITS = 6  # two files may share numbers this short by chance

_ID = re.compile(r"(?i:(^|[\W_])(id|uid|uuid)$)|[a-z]I[Dd]$")
_CODE = re.compile(r"(?=.*\d)[\w-]{1,64}")
_PLACE = re.compile(r"(?i)zip|post")
_TEXT = re.compile(r"(?i)text|sentence|passage|tweet|post|review|comment|abstract|message")
_CAPTION = re.compile(r"(?i)caption|title|description")
_IMAGE_FILE = re.compile(r"(?i).*\.(jpe?g|png|webp|gif|bmp|tiff?|avif|heic)")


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
    """One called `text`, or else the wordiest, if possible not a personal one. Never an id, nor names of images."""

    def rank(name: str) -> tuple[bool, float]:
        words = _words(cells := table.column(name))
        return not is_personal(name, cells if words < SENTENCE_WORDS else ()), words

    names = [name for name in table.columns if not (_ID.search(name) or all(map(_CODE.fullmatch, table.column(name))))]
    names = [name for name in names if not _names_images(table, name)]
    return "text" if table.has("text") else max(names, key=rank, default=None)


def image_column(table: Table) -> str | None:
    """One that names image files. Beside a column of text, some of them must exist."""
    for name in table.columns:
        files = (located(table, cell) for cell in table.column(name) if _IMAGE_FILE.fullmatch(cell))
        if _names_images(table, name) and (not text_column(table) or any(map(os.path.isfile, files))):
            return name
    return None


def caption_column(table: Table) -> str | None:
    """The text to show with an image. It has to be called so, since any other column might give the answer away."""
    name = text_column(table)
    return name if name and (_TEXT.search(name) or _CAPTION.search(name)) else None


def _names_images(table: Table, name: str) -> bool:
    cells = list(filter(None, table.column(name)))
    return 2 * sum(1 for cell in cells if _IMAGE_FILE.fullmatch(cell)) > len(cells)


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
