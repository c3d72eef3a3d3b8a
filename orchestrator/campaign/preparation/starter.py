"""`init`: look at the user's files, and write a commented campaign that runs."""

import json
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from importlib.resources import files as package_files
from os import PathLike
from pathlib import Path
from typing import Any

from jinja2 import Environment, StrictUndefined

from orchestrator.campaign.preparation import columns
from orchestrator.engines.crowdgame.matching.alignment import align
from orchestrator.errors import InputError
from orchestrator.inputs.frames import Data, as_file, frame_csv
from orchestrator.inputs.headers import column_key
from orchestrator.inputs.image_files import located
from orchestrator.inputs.labels import spelling
from orchestrator.inputs.personal import is_personal
from orchestrator.inputs.tables import Table, read_table
from orchestrator.jobs.gather.settings import OWN_COLUMNS
from orchestrator.jobs.label.inputs.codebook import MAX_CLASSES
from orchestrator.jobs.match.tables import personal_headings, title
from orchestrator.money import to_cents, to_decimal
from orchestrator.reports.exports import as_csv
from orchestrator.reports.writer import write_file
from orchestrator.sheets import Sheet
from orchestrator.system import relative

UNWRITTEN = "WHAT YOU ARE LOOKING FOR"  # in a question that the user has yet to write

Keys = dict[str, Any]


@dataclass(frozen=True)
class Starter:
    out: Path
    encoding: str
    say: Callable[[str], None]
    solo: bool = False
    classes: Sequence[str] = ()

    def write(
        self, data: Sequence[Data], budget: str, job: str | None, question: str | None, entity: str | None
    ) -> None:
        amount = _amount(budget)
        names = ["left", "right"] if len(data) == 2 else ["data"] * len(data)
        files = [self._saved(each, name, with_ids=not entity) for each, name in zip(data, names, strict=True)]
        tables = [self._read(path) for path in files]
        job = job or ("label" if self.classes else _likely_job(tables, question, entity))
        if self.classes and job != "label":
            raise InputError("--classes is for labelling, so leave it out.")
        if job == "gather" and self.solo:
            raise InputError("A list is gathered by other people, so leave out --solo.")
        if job == "match" and len(tables) in (1, 2):
            keys = self._match(tables)
        elif job == "label" and len(tables) == 1:
            keys = self._label(tables[0], question)
        elif job == "gather" and len(tables) <= 1 and entity:
            keys = self._gather(tables[0] if tables else None, entity)
        else:
            raise InputError(
                "Give two files to match; or one to search for duplicates; or one of text to label, with "
                '--question; or --entity "food bank in Ohio" to gather a list, with one file at most.'
            )
        if tables and self.encoding != "utf-8":
            keys["encoding"] = self.encoding
        about = entity or " ".join(path.stem for path in files)
        words = re.findall(r"\w+", about if self.out.stem == "campaign" else self.out.stem)
        name = "-".join(words).lower()[:60] or "campaign"
        write_file(self.out, _render(name=name, budget=amount, job=job, keys=keys, solo=self.solo).encode())

    def _saved(self, data: Data, name: str, with_ids: bool) -> Path:
        """A campaign outlives the program that starts it, so a frame becomes a file beside the campaign's."""
        if isinstance(data, str | PathLike):
            return Path(data)
        with as_file(data) as draft:
            lacks_ids = with_ids and len(table := read_table(draft)) and not columns.id_column(table)
            content = frame_csv(data, "id") if lacks_ids else draft.read_bytes()
        path = _unused(self.out.with_name(f"{name}.csv"), content)
        write_file(path, content)
        return path

    def _read(self, path: Path) -> Table:
        if path.resolve() == self.out.resolve():
            raise InputError(f"{path} is one of the files to read. Give another name to --out.")
        table = read_table(path, encoding=self.encoding)
        if table.rows and "id" in map(column_key, table.rows[0]) and _has_gaps(table):
            table = read_table(path, encoding=self.encoding, required=["id"])  # under a row of group headings
        if not table.rows:
            raise InputError(f"{path} has a header and no rows.")
        self.say(f"{path}: {len(table):,} rows of {', '.join(table.columns)}")
        lenient = replace(table, uncalculated={})  # which other columns are used is for the campaign file to say
        if table.uncalculated and (text := columns.text_column(lenient)):
            table.column(text)
        return lenient

    def _match(self, tables: Sequence[Table]) -> Keys:
        keys: Keys = {}
        sides = []
        for table, side, id_key in zip(tables, ("left", "right"), ("id", "right_id"), strict=False):
            keys[side], keys[id_key] = self._identified(table, [each for each in tables if each is not table])
            sides.append({name: table.column(name) for name in table.columns if name != keys[id_key]})
        if column_key(keys.get("right_id", "")) == column_key(keys["id"]):
            del keys["right_id"]
        ours, theirs = sides[0], sides[1] if len(sides) == 2 else None
        headings = align(ours, theirs)
        personal = personal_headings(headings, ours, theirs)
        if shown := [heading[0] or heading[1] for heading in headings if heading not in personal]:
            keys["show"] = shown
        task = "Matching the rows of one with the other's" if len(tables) == 2 else "Looking for duplicates"
        self.say(f"{task}. Workers will see: {', '.join(keys.get('show', ['nothing until you set `show`']))}.")
        if hidden := list(map(title, personal)):
            self.say(f"These look personal, so they are compared but not shown: {', '.join(hidden)}.")
        return keys

    def _label(self, table: Table, question: str | None) -> Keys:
        image = columns.image_column(table)
        shown = {"image": image, "text": columns.caption_column(table) if image else columns.text_column(table)}
        keys: Keys = {key: column for key, column in shown.items() if column}
        if not keys:
            raise InputError(f"{table.path} has only ids and codes. Add a column `text`, for workers to read.")
        thing, named = next(iter(keys)), " and ".join(map(repr, keys.values()))
        if self.classes:
            keys["codebook"] = self._codebook()
        keys["items"], keys["id"] = self._identified(table, image=image)
        relation = table.has("subject") and table.has("object")
        claim = "say that {{ subject }} and {{ object }} are" if relation else "show" if image else "mention"
        usual = (
            f"Which of these describes the {thing} best?" if self.classes else f"Does this {thing} {claim} {UNWRITTEN}?"
        )
        keys["question"] = question or usual
        self.say(f"Labelling the column {named}." + ("" if question else " Write your `question`."))
        return keys

    def _codebook(self) -> str:
        labels = [label.strip() for label in self.classes if label.strip()]
        if not 2 <= len(set(map(spelling, labels))) == len(labels) <= MAX_CLASSES:
            raise InputError(f"--classes takes from 2 to {MAX_CLASSES} different labels, as in --classes for,against.")
        path = _unused(self.out.with_name("codebook.csv"))
        sheet = Sheet(["label", "definition", "example"], [(label, "", "") for label in labels])
        write_file(path, as_csv(sheet).decode("utf-8-sig").encode(self.encoding, errors="replace"))
        self.say(f"Wrote {path}. Give each of its {len(labels)} classes a definition and an example.")
        return self._relative(path)

    def _gather(self, table: Table | None, entity: str) -> Keys:
        """A file with names is what the user has already. One without is the domain."""
        keys: Keys = {"entity": entity}
        if table and table.has("name"):
            skipped = {"id", *OWN_COLUMNS}
            fields = [name for name in table.columns if column_key(name) not in skipped]
            fields = [name for name in fields if not is_personal(name, table.column(name))]
            keys |= {"known": self._relative(table.path), "fields": fields}
            self.say(f"Gathering more than these, each with: {', '.join(['name', *fields])}.")
        elif table:
            chains = columns.hierarchies(table)
            keys |= {"domain": self._relative(table.path), "attributes": {chain[0]: chain for chain in chains}}
            self.say(f"Gathering by {'; '.join(' > '.join(chain) for chain in chains)}.")
            self.say("If the file is instead a list of those that you have, call its column of names `name`.")
        return keys

    def _identified(self, table: Table, others: Sequence[Table] = (), image: str | None = None) -> tuple[str, str]:
        """The file to use and its id column. A table with none is copied, with its line numbers as ids."""
        if name := columns.id_column(table, others):
            return self._relative(table.path), name
        copy = _unused(self.out.with_name(f"{table.path.stem}-with-ids.csv"))
        rows: list[list[object]] = [[line, *row] for line, row in zip(table.lines, table.rows, strict=True)]
        if image:  # its files are found from the copy's folder
            for row, cell in zip(rows, table.column(image), strict=True):
                row[1 + table.position(image)] = cell and self._relative(located(table, cell))
        write_file(copy, as_csv(Sheet(["id", *table.columns], rows)))
        self.say(f"{table.path} has no id column, so the campaign uses {copy}, whose ids are its line numbers.")
        self.say(f"Add or correct rows in {copy.name} from now on, as {table.path.name} is not read again.")
        return self._relative(copy), "id"

    def _relative(self, path: Path) -> str:
        return relative(path.resolve(), self.out.resolve().parent).as_posix()


def _unused(path: Path, content: bytes | None = None) -> Path:
    while path.exists() and not (content and path.is_file() and path.read_bytes() == content):
        path = path.with_stem(f"{path.stem}-new")
    return path


def _has_gaps(table: Table) -> bool:
    """Whether the reader had to name a column itself."""
    return any(name == f"column {at}" for at, name in enumerate(table.columns, 1))


def _amount(budget: str) -> str:
    try:
        cents = to_cents(budget.lstrip("$"))
    except ValueError as error:
        raise InputError(f"The budget: {error}.") from None
    if not cents:
        raise InputError("The budget must be more than nothing.")
    return str(to_decimal(cents))


def _likely_job(tables: Sequence[Table], question: str | None, entity: str | None) -> str:
    if entity:
        return "gather"
    has_items = len(tables) == 1 and (columns.holds_passages(tables[0]) or columns.image_column(tables[0]))
    return "label" if question or has_items else "match"


def _render(**values: object) -> str:
    jinja = Environment(undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True, keep_trailing_newline=True)
    jinja.filters["toml"] = _toml
    source = package_files(__package__).joinpath("starter.toml.jinja").read_text(encoding="utf-8")
    return jinja.from_string(source).render(values)


def _toml(value: object) -> str:
    """Text, a list of it, or a table of those. JSON's strings and arrays are TOML's too."""
    if isinstance(value, dict):
        return "{ " + ", ".join(f"{_toml(key)} = {_toml(item)}" for key, item in value.items()) + " }"
    return json.dumps(value, ensure_ascii=False).replace("\x7f", "\\u007f")
