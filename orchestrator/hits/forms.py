"""How a page names its controls, and how a submitted form becomes answers.

Each question on a page has a *field*: an opaque token of letters and digits. A yes/no question is one
control of that name, and so is a choice of class. Several variables have `FIELD_vNAME` each, and a note is
`FIELD_note`. A list has `FIELD_ROW_COLUMN` for each cell, and `FIELD_end` for the reason that it stops short.
Names and columns are in hexadecimal, so that any text survives.
"""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from xml.etree.ElementTree import ParseError

from defusedxml.ElementTree import fromstring

from orchestrator.questions import CANT_TELL, Json, Kind, by_variable

# Anybody can post anything, so what we keep of a list is bounded. No page asks for nearly as much.
MAX_ROWS = 1000
MAX_COLUMNS = 50
MAX_TYPED = 500  # characters in a cell

NO_MORE, CANNOT_NAME_MORE = "none", "stuck"  # the values of `FIELD_end`

_CELL = re.compile(r"[^_]+_([0-9]{1,4})_((?:[0-9a-f]{2}){1,400})")


def cell_name(field: str, row: int, column: str) -> str:
    return f"{field}_{row}_{column.encode(errors='replace').hex()}"


def end_name(field: str) -> str:
    return f"{field}_end"


def choice_name(field: str, variable: str) -> str:
    return f"{field}_v{variable.encode(errors='replace').hex()}" if variable else field


def note_name(field: str) -> str:
    return f"{field}_note"


def field_of(control_name: str) -> str:
    """The field of the question that a control belongs to."""
    return control_name.partition("_")[0]


def fill(kind: Kind, field: str, value: Json) -> dict[str, str]:
    """What a worker who means this `Answer.value` would post."""
    if kind != "enumerate":
        said = by_variable(value).items()
        return {choice_name(field, name): each if isinstance(each, str) else str(int(each)) for name, each in said}
    form = {
        cell_name(field, row, column): text
        for row, entity in enumerate(value["entities"])
        for column, text in entity.items()
    }
    if value["no_more"] or not form:
        form[end_name(field)] = NO_MORE if value["no_more"] else CANNOT_NAME_MORE
    return form


def read(kind: Kind, field: str, form: Mapping[str, str], variables: Sequence[str] = ()) -> Json | None:
    """The `Answer.value` in a submitted form, or None if it is missing or malformed. `variables` are a codebook's."""
    if variables:
        said = {name: _typed(form, choice_name(field, name)) for name in variables}
        return said.get("", said) if all(said.values()) else None
    if kind != "enumerate":
        answer = form.get(field, "").strip()
        return answer if (kind, answer) == ("tuple", CANT_TELL) else {"1": 1, "0": 0}.get(answer)
    entities, end = _entities(field, form), form.get(end_name(field))
    if not entities and end not in (NO_MORE, CANNOT_NAME_MORE):
        return None
    return {"entities": entities, "no_more": end == NO_MORE}


def note(field: str, form: Mapping[str, str]) -> str:
    return _typed(form, note_name(field))


def _typed(form: Mapping[str, str], control: str) -> str:
    return form.get(control, "").strip()[:MAX_TYPED]


def _entities(field: str, form: Mapping[str, str]) -> list[dict[str, str]]:
    """The rows that have a name, in the page's order."""
    rows: defaultdict[int, dict[str, str]] = defaultdict(dict)
    for control, text in form.items():
        if field_of(control) == field and (cell := _CELL.fullmatch(control)):
            row, column = rows[int(cell[1])], bytes.fromhex(cell[2]).decode(errors="replace")
            if len(row) < MAX_COLUMNS:
                row[column] = text[:MAX_TYPED]
    return [row for _, row in sorted(rows.items()) if row.get("name", "").strip()][:MAX_ROWS]


def parse_answers(xml: str) -> dict[str, str]:
    """A QuestionFormAnswers document as the form that was posted; empty if it is malformed or unsafe.

    Several selections are joined with "|", as MTurk joins the values of a repeated control.
    """
    try:
        root = fromstring(xml, forbid_dtd=True)
    except (ParseError, ValueError):  # defusedxml's refusals are ValueErrors
        return {}
    form = {}
    for answer in root:
        parts = defaultdict(list)
        for child in answer:
            parts[child.tag.rpartition("}")[2]].append(child.text or "")
        if names := parts["QuestionIdentifier"]:
            form[names[0]] = "|".join(parts["FreeText"] + parts["SelectionIdentifier"])
    return form
