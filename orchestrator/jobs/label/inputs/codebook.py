"""The codebook: variables, each with its classes. Without one there is a single variable, of no and yes."""

import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from difflib import get_close_matches
from functools import cached_property
from math import log2
from pathlib import Path

from orchestrator.engines.crowdgame.problem import YES_NO
from orchestrator.errors import InputError
from orchestrator.hits.cards import MOST_BUTTONS, Code
from orchestrator.inputs.cells import FLAGS, number
from orchestrator.inputs.labels import spelling
from orchestrator.inputs.tables import Table, read_table
from orchestrator.questions import CANT_TELL, Json

MAX_CLASSES, MAX_VARIABLES = 200, 30
MAX_NAME = 100  # characters
# Assumed, until the crowd's own pace is measured. By Hick's law, a choice takes time in proportion to its bits.
SECONDS_A_BIT, TYPING_SECONDS, CHARACTERS_A_SECOND = 1.5, 3.0, 40
DEFINITIONS_READ = 2  # for each choice: those of the likeliest classes


@dataclass(frozen=True)
class Variable:
    name: str = ""  # blank if it is the only one
    question: str = ""
    codes: Sequence[Code] = ()

    @property
    def classes(self) -> Sequence[Json]:
        return tuple(code.label for code in self.codes) or YES_NO

    @property
    def yes(self) -> int | None:
        """The class that means yes, if the only other means no."""
        return self._places.get(1) if self.codes else 1

    @property
    def seconds(self) -> float:
        """The time to choose, once the item is read."""
        count = len(self.classes)
        reading = DEFINITIONS_READ * sum(len(code.definition) for code in self.codes) / count / CHARACTERS_A_SECOND
        return SECONDS_A_BIT * log2(count) + TYPING_SECONDS * (count > MOST_BUTTONS) + reading

    def read(self, table: Table, column: str, unsure: bool) -> list[int]:
        """A column of labels as classes, however they are spelled. If `unsure`, "can't tell" is allowed, as -1."""
        if not self.codes:
            return table.flags(column)
        cells, places = table.filled(column), ({CANT_TELL: -1} if unsure else {}) | self._places
        found = {
            cell: places.get(spelling(cell), places.get(FLAGS.get(spelling(cell)))) for cell in dict.fromkeys(cells)
        }
        for cell, at in found.items():
            if at is None:
                near = " or ".join(map(repr, get_close_matches(cell, self.classes, cutoff=0.4) or self.classes[:3]))
                whose = f"{self.name!r} in " if self.name else ""
                raise table.problem(cells.index(cell), f"{cell!r} is no label of {whose}the codebook. Is it {near}?")
        return [found[cell] or 0 for cell in cells]

    @cached_property
    def _places(self) -> dict[str | int | None, int]:
        places: dict[str | int | None, int] = {spelling(label): at for at, label in enumerate(self.classes)}
        flags = {FLAGS.get(spelling(label)): at for at, label in enumerate(self.classes)}
        return dict([*places.items(), *flags.items()]) if len(self.classes) == 2 and flags.keys() == {0, 1} else places


def read_codebook(path: Path | None, encoding: str) -> list[Variable]:
    if path is None:
        return [Variable()]
    table = read_table(path, encoding=encoding, required=["label"])
    if not table.rows:
        raise InputError(f"{path} has no classes. Add a row for each, under the header.")
    names = [spelling(cell) for cell in _cells(table, "variable")]
    for row in range(1, len(names)):
        names[row] = names[row] or names[row - 1]  # a blank is the variable above, as merged cells are saved
    if any(names) and not names[0]:
        raise table.problem(0, "variable is blank. Name the variable that this class belongs to.")
    if (count := len(set(names))) > MAX_VARIABLES:
        raise InputError(f"{path} has {count} variables, and at most {MAX_VARIABLES} are accepted. Split the job.")
    variables = [_variable(table.where([each == name for each in names])) for name in dict.fromkeys(names)]
    return variables if len(variables) > 1 else [replace(variables[0], name="")]


def labelled(table: Table, variables: Sequence[Variable], *, unsure: bool = False) -> Iterator[tuple[Table, list[int]]]:
    """For each variable, the rows of a table that label it, and their classes.

    Several variables come as the columns `variable` and `label`, or as a column each, in which a blank says nothing.
    """
    if len(variables) == 1:
        yield table, variables[0].read(table, "label", unsure)
    elif table.has("variable") and table.has("label"):
        names, cells = [spelling(variable.name) for variable in variables], table.filled("variable")
        given = list(map(spelling, cells))
        for row, name in enumerate(given):
            if name not in names:
                raise table.problem(row, f"{cells[row]!r} is no variable of the codebook. Correct or remove it.")
        for name, variable in zip(names, variables, strict=True):
            part = table.where([each == name for each in given])
            yield part, variable.read(part, "label", unsure)
    elif any(table.has(variable.name) for variable in variables):
        for variable in variables:
            part = table.where(list(map(bool, _cells(table, variable.name))))
            yield part, variable.read(part, variable.name, unsure) if part.rows else []
    else:
        wide = ", ".join(variable.name for variable in variables)
        raise InputError(f"{table.path} needs the columns variable and label, or a column for each of {wide}.")


def _variable(table: Table) -> Variable:
    name, labels = _cells(table, "variable")[0], [" ".join(label.split()) for label in table.filled("label")]
    whose, first = f"the variable {name!r}" if name else "the codebook", dict[str, int]()
    if len(labels) < 2:
        raise table.problem(0, f"{whose} has only one class. Add a row for each other, such as yes and no.")
    if len(labels) > MAX_CLASSES:
        raise table.problem(MAX_CLASSES, f"{whose} has {len(labels):,} classes. Merge some, to {MAX_CLASSES} at most.")
    for row, label in enumerate(labels):
        if max(len(label), len(name)) > MAX_NAME:
            raise table.problem(row, f"a name has over {MAX_NAME} characters. Move the detail to `definition`.")
        if any(unicodedata.category(letter) == "Cc" for letter in label):  # a page could not post it back
            raise table.problem(row, f"the label {label!r} has a control character. Type it again.")
        if (earlier := first.setdefault(spelling(label), row)) != row:
            advice = "Give each class one row, with its examples on separate lines of one cell."
            if label.casefold() != labels[earlier].casefold() and number(label) is not None:
                advice = f"A spreadsheet takes it for {labels[earlier]}. Add a word to each, such as the class's name."
            raise table.problem(row, f"the label {label!r} repeats line {table.lines[earlier]}. {advice}")
    questions = _cells(table, "question")
    question, *others = list(dict.fromkeys(filter(None, questions))) or [""]
    if others:
        raise table.problem(questions.index(others[0]), f"{whose} has a second question. Give it its own `variable`.")
    examples = [tuple(filter(None, map(str.strip, cell.splitlines()))) for cell in _cells(table, "example")]
    return Variable(name, question, list(map(Code, labels, _cells(table, "definition"), examples)))


def _cells(table: Table, name: str) -> list[str]:
    """An optional column, which may be headed in the plural."""
    return table.optional(name if table.has(name) else f"{name}s")
