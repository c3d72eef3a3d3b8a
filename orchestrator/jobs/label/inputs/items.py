"""The user's items, with their mentions found in the text."""

import re
from collections.abc import Callable, Sequence
from functools import cached_property
from html import escape
from itertools import islice, product
from pathlib import Path

import numpy as np

from orchestrator.arrays import Floats, Ints
from orchestrator.digests import short_digest
from orchestrator.errors import InputError
from orchestrator.hits.highlighting import Span
from orchestrator.inputs.tables import Table, read_table
from orchestrator.jobs.label.inputs.codebook import CHARACTERS_A_SECOND, read_codebook
from orchestrator.jobs.label.inputs.images import captions, read_images
from orchestrator.jobs.label.settings import ROLES, LabelSettings
from orchestrator.jobs.own_columns import without_id

MAX_ITEMS = 2_000_000
MAX_GROUPS = 100  # in a column of `by`
MAX_TEXT_BYTES = 40_000  # once escaped, so that it fits on a HIT's page
IMAGE_SECONDS = 1.0  # more, for an item that has one
MOST_OCCURRENCES = 50  # of a name in one text, to choose among
LEAST_SECONDS = 2.5  # to take an item in, before reading it and choosing


class Items:
    """Rows with the same text, image and mentions are one tuple, paid for once. It goes by its first row's id."""

    def __init__(
        self, settings: LabelSettings, cache: Path | None = None, once_had: Callable[[str], bool] = lambda _: False
    ) -> None:
        self._once_had = once_had
        self.encoding, self._path = settings.encoding, settings.items
        self.variables = read_codebook(settings.codebook, self.encoding)
        table = read_table(settings.items, encoding=self.encoding, required=settings.required("items"))
        if not 0 < len(table) <= MAX_ITEMS:
            advice = "Split the job." if len(table) else "Add some under the header."
            raise InputError(f"{table.path} has {len(table):,} items; from 1 to {MAX_ITEMS:,} are accepted. {advice}")
        self.ids, texts = (
            table.ids(settings.id),
            captions(table, settings) if settings.image else table.filled(settings.text),
        )
        _check_lengths(table, texts)
        self.own_columns = without_id(table, settings.id)
        self.groups = {column: _groups(table, column) for column in settings.by}
        self.relation = all(map(table.has, ROLES)) and any(texts)
        self.roles = (*ROLES, "text") if self.relation else ("text",)  # what a question may name
        mentions = _mentions(table, texts) if self.relation else np.zeros((len(texts), 0, 2), np.int64)
        images = read_images(table, settings.image, cache) if settings.image else [None] * len(texts)
        first: dict[object, int] = {}
        shown = zip(texts, images, strict=True) if settings.image else texts
        text_codes = [first.setdefault(each, row) for row, each in enumerate(shown)]
        content = np.column_stack([text_codes, mentions.reshape(len(texts), -1)])
        _, rows, same = np.unique(content, axis=0, return_index=True, return_inverse=True)
        self.first_row, self.tuple_of = np.unique(rows[same.ravel()], return_inverse=True)
        self.texts = [texts[text_codes[row]] for row in self.first_row.tolist()]
        self.mentions = mentions[self.first_row]  # tuples x roles x (start, end), in characters
        self.images = [images[row] for row in self.first_row.tolist()]
        self.featureless = np.array([not text for text in self.texts])  # nothing but its own answers can label it

    @cached_property
    def contents(self) -> list[str]:
        """A digest of what workers see of each tuple."""
        shown = zip(self.texts, self.mentions.tolist(), self.images, strict=True)
        return [short_digest([text, str(spans), image.name if image else ""]) for text, spans, image in shown]

    @cached_property
    def by_content(self) -> dict[str, int]:
        return {content: at for at, content in enumerate(self.contents)}

    @cached_property
    def edition(self) -> str:
        return short_digest([*self.contents, *(self.ids[row] for row in self.first_row.tolist())])

    @property
    def seconds(self) -> Floats:
        """The time to judge each tuple."""
        least = round(LEAST_SECONDS + sum(variable.seconds for variable in self.variables), 1)
        seconds = np.array([least + len(text) // CHARACTERS_A_SECOND for text in self.texts])
        seconds[list(map(bool, self.images))] += IMAGE_SECONDS
        return seconds

    def names(self, index: int) -> list[str]:
        """A tuple's subject and object, as its text has them."""
        return [" ".join(self.texts[index][start:end].split()) for start, end in self.mentions[index].tolist()]

    def read(self, path: Path, *required: str) -> Table:
        return read_table(path, encoding=self.encoding, required=required)

    def labels(self, table: Table, classes: Sequence[int], id_column: str = "id") -> Ints:
        """From a table of ids and their classes, the class of each row of the items, or -1."""
        rows, labels = {name: row for row, name in enumerate(self.ids)}, np.full(len(self.ids), -1)
        for line, (name, label) in enumerate(zip(table.filled(id_column), classes, strict=True)):
            if name not in rows and self._once_had(name):
                continue
            if name not in rows:
                raise table.problem(line, f"{name!r} is no id in {self._path.name}. Correct or remove it.")
            if labels[rows[name]] not in (-1, label):
                raise table.problem(line, f"{name!r} has another label on an earlier line. Keep one of them.")
            labels[rows[name]] = label
        return labels

    def pooled(self, labels: Ints) -> Ints:
        """From labels of rows, each tuple's: the commonest among its rows, or -1 where they have none or tie."""
        given, pooled = labels >= 0, np.full(len(self.texts), -1)
        (tuples, label), counts = np.unique([self.tuple_of[given], labels[given]], axis=1, return_counts=True)
        most = np.zeros(len(pooled), np.int64)
        np.maximum.at(most, tuples, counts)
        leads = counts == most[tuples]
        pooled[tuples[leads]] = label[leads]
        return np.where(np.bincount(tuples[leads], minlength=len(pooled)) == 1, pooled, -1)


def _groups(table: Table, column: str) -> list[str]:
    cells = table.column(column)
    if (count := len(set(cells))) > MAX_GROUPS:
        raise InputError(
            f"[label] by lists {column!r}, which has {count:,} different values in {table.path.name}. At most "
            f"{MAX_GROUPS} are accepted: choose a column of groups."
        )
    return cells


def _check_lengths(table: Table, texts: list[str]) -> None:
    for row, text in enumerate(texts):
        if len(text) > MAX_TEXT_BYTES // 6 and len(escape(text).encode()) > MAX_TEXT_BYTES:
            raise table.problem(row, f"the text takes over {MAX_TEXT_BYTES:,} bytes on a page. Shorten or split it.")


def _mentions(table: Table, texts: list[str]) -> Ints:
    """Where a name occurs more than once, its offset decides, or else the occurrence closest to the other name."""
    names = zip(*map(table.filled, ROLES), strict=True)
    starts = [table.numbers(f"{role}_start") if table.has(f"{role}_start") else [None] * len(texts) for role in ROLES]
    mentions = np.zeros((len(texts), len(ROLES), 2), np.int64)
    for row, (text, pair, *offsets) in enumerate(zip(texts, names, *starts, strict=True)):
        found = [_occurrences(text, name, offset) for name, offset in zip(pair, offsets, strict=True)]
        if not all(found):
            at = found.index([])
            raise table.problem(row, f"the {ROLES[at]} {pair[at]!r} is not in the text. Write it as the text has it.")
        mentions[row] = min(product(*found), key=_separation)
    return mentions


def _occurrences(text: str, name: str, offset: float | None) -> list[Span]:
    """An offset may be a little out, from trimmed space or counting from 1: the nearest occurrence is meant."""
    if offset is not None and 0 <= offset < len(text) and text.startswith(name, int(offset)):
        return [(int(offset), int(offset) + len(name))]
    spans: list[Span] = []
    at = text.find(name)
    while at >= 0 and len(spans) < MOST_OCCURRENCES:
        spans.append((at, at + len(name)))
        at = text.find(name, at + len(name))
    if not spans:
        loosely = re.finditer(r"\s+".join(map(re.escape, name.split())), text, re.IGNORECASE)
        spans = [match.span() for match in islice(loosely, MOST_OCCURRENCES)]
    if offset is not None:
        return sorted(spans, key=lambda span: abs(span[0] - offset))[:1]
    whole_words = [(s, e) for s, e in spans if not (text[s - 1 : s].isalnum() or text[e : e + 1].isalnum())]
    return whole_words or spans


def _separation(spans: tuple[Span, ...]) -> tuple[bool, int]:
    (start, end), (other_start, other_end) = spans
    gap = max(other_start - end, start - other_end)
    return gap < 0, gap
