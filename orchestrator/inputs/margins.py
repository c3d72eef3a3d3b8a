"""Rows that are no data: further headers under the first, and totals, notes and a code fence at the end."""

import re
from collections.abc import Sequence
from math import isclose

from orchestrator.inputs.cells import UNCALCULATED, number, without_currency
from orchestrator.inputs.headers import Row, is_fence

FOOTER_ROWS = 10  # the most that are looked at

_WORD = (
    r"(grand |sub-?)?total(s|e|es|t)?( (g[eé]n[eé]rale?|geral|complessivo|rows|records|count))?|sum|summe|suma|razem"
    r"|gesamt(summe|ergebnis)?|(eind)?totaal|(общий )?итог|итого|всего|合計|総計|總計|合计|总计|합계|총합계"
)
_TOTAL = re.compile(rf"(?i)({_WORD})\s*[:：]?")
_COUNTED = re.compile(rf"(?i)({_WORD})\s*[:：(]\s*(n ?= ?)?\d[\d,.]*( \w+)?\)?")  # Total: 2, or Total (2 items)
_STATISTIC = re.compile(r"(?i)(average|mean|median|mittelwert|durchschnitt|moyenne|promedio|平均)\s*[:：]?")
_SUBTOTALS = frozenset({"subtotal", "sub-total", "sub total", "sous-total", "zwischensumme", "小計", "小计"})
_NOTE = re.compile(r"(?i)(source|note)s?: .+|\(\d+ rows?( affected)?\)")
_QUALTRICS = {"StartDate": "Start Date", "RecordedDate": "Recorded Date", "ResponseId": "Response ID"}


def header_rows(header: Row, rows: Sequence[Row]) -> int:
    """Qualtrics' rows of questions and of import ids, a Markdown table's rule, or a row of units over numbers."""
    for at, row in enumerate(rows[:2]):
        if any(re.match(r"""\{["']ImportId["']""", cell) for cell in row):
            return at + 1
    if len(rows) < 2:
        return 0
    first = {at: cell for at, cell in enumerate(rows[0]) if cell}
    questions = any(_QUALTRICS.get(header[at]) == cell for at, cell in first.items())
    rule = all(re.fullmatch(":?---+:?", cell) for cell in first.values())
    units = 0 not in first and all(
        re.fullmatch(r"[$£€%]|[(\[]\D+[)\]]", cell) and _amount(rows[1][at]) is not None for at, cell in first.items()
    )
    return int(questions or rule or units)


def data_end(rows: Sequence[Row]) -> int:
    """Where the rows of data stop."""
    last = range(max(0, len(rows) - FOOTER_ROWS), len(rows))
    fences = [at for at in last if is_fence(rows[at]) and all(map(_is_sentence, rows[at + 1 :]))]
    end = fences[0] if fences else len(rows)
    while end > max(1, last.start) and (_is_note(rows[end - 1]) or _is_total(rows[end - 1], rows[: end - 1])):
        end -= 1
    return end


def may_be_total(row: Row) -> bool:
    """The word alone, which is also a company's name and a class's."""
    return bool(_TOTAL.fullmatch("".join(row))) and not row[0].islower()


def is_subtotal(row: Row) -> bool:
    """The word and then only numbers, anywhere in the table."""
    return row[0].lower() in _SUBTOTALS and any(row[1:]) and all(map(_is_figure, filter(None, row[1:])))


def _is_sentence(row: Row) -> bool:
    return "".join(row).endswith((".", "?", "!")) or (row[0].count(" ") > 2 and not any(row[1:]))


def _is_figure(cell: str) -> bool:
    return _amount(cell) is not None or cell == UNCALCULATED or bool(re.fullmatch(r"\d+ (rows|records|items)", cell))


def _is_note(row: Row) -> bool:
    return len(row) > 1 and not any(row[1:]) and bool(_NOTE.fullmatch(row[0]))


def _is_total(row: Row, above: Sequence[Row]) -> bool:
    """The word and then only numbers, in a row that adds up the others or lacks what they all have."""
    (place, word), *figures = [(at, cell) for at, cell in enumerate(row) if cell]
    named = _TOTAL.fullmatch(word) or _COUNTED.fullmatch(word) or (figures and _STATISTIC.fullmatch(word))
    if not named or not all(_is_figure(cell) for _, cell in figures):
        return False
    above = [each for each in above if not (is_subtotal(each) or _TOTAL.fullmatch(each[place]))] or above
    columns = list(zip(*above, strict=True))
    return (
        bool(_COUNTED.fullmatch(word))
        or all(_amount(cell) is not None for cell in columns[place])
        or any(not cell and all(column) for cell, column in zip(row, columns, strict=True))
        or any(cell == UNCALCULATED or _adds_up(_amount(cell) or 0, columns[at]) for at, cell in figures)
    )


def _adds_up(total: float, column: Sequence[str]) -> bool:
    return total == len(column) or isclose(total, sum(_amount(cell) or 0 for cell in column), rel_tol=1e-3)


def _amount(cell: str) -> float | None:
    cell = without_currency(cell)
    return number(cell, ",") if number(cell) is None else number(cell)
