"""How people and spreadsheets spell the things in a cell."""

import re
import unicodedata

YES = ("1", "+1", "1.0", "1,0", "yes", "y", "true", "t", "match", "same", "positive")
NO = (
    "0",
    "-1",
    "0.0",
    "0,0",
    "-1.0",
    "no",
    "n",
    "false",
    "f",
    "no match",
    "non-match",
    "different",
    "negative",
)
FLAGS = dict.fromkeys(YES, 1) | dict.fromkeys(NO, 0)
NO_VALUE = frozenset({"na", "n/a", "#n/a", "nan", "null", "none", "-"})  # in a column of numbers
UNCALCULATED = "#UNCALCULATED!"  # stands for a formula with no saved value
MAX_CELLS = 50_000_000  # of a table: rows times columns

_PLAIN_NUMBER = re.compile(r"[+-]?(\d+(\.\d*)?|\.\d+)([eE][+-]?\d+)?", re.ASCII)
_FORMULA_START = re.compile(r"'*\s*[=+\-@＝＋－＠]")
_CURRENCY = re.compile(r"(?i)^(US\$|[$£€＄]|USD|GBP|EUR)\s*|\s*([$£€]|USD|GBP|EUR)$")
_GROUPED = {
    decimal: re.compile(rf"[+-]?[1-9]\d{{0,2}}(?:[\s'’{group}]\d{{2,3}})*[\s'’{group}]\d{{3}}(?:[{decimal}]\d*)?")
    for decimal, group in (".,", ",.")
}


def number(cell: str, decimal: str = ".") -> float | None:
    """The cell's value with that decimal mark, with or without thousands marks. None if it has none."""
    cell = unicodedata.normalize("NFKC", cell)
    if _GROUPED[decimal].fullmatch(cell):
        cell = re.sub(rf"[^\d+\-{decimal}]", "", cell)
    elif decimal == "," and "." in cell:
        return None
    cell = cell.replace(decimal, ".")
    return float(cell) if _PLAIN_NUMBER.fullmatch(cell) else None


def without_currency(cell: str) -> str:
    """A spreadsheet saves money as it shows it: $4.97, or 4,97 €."""
    return _CURRENCY.sub("", cell)


def plain_spaces(text: str) -> str:
    """Web pages leave no-break spaces, and fixed-width exports NULs. Offsets into the text still hold."""
    return text.replace("\xa0", " ").replace("\0", " ")


def defuse(text: str) -> str:
    """Put an apostrophe before text that a spreadsheet would run as a formula. Numbers need none."""
    return f"'{text}" if _needs_apostrophe(text) else text


def restore(cell: str) -> str:
    """Undo `defuse`, so that our exports can be given back to us."""
    return cell[1:] if cell.startswith("'") and _needs_apostrophe(cell[1:]) else cell


def _needs_apostrophe(text: str) -> bool:
    return bool(_FORMULA_START.match(text)) and not _PLAIN_NUMBER.fullmatch(text)
