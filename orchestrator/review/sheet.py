"""The owner's sheet, out to a spreadsheet and back.

Excel rewrites ids that look like numbers or dates, so a row is known by its `ref`, and its ids only have to fit. It may
also change the encoding, which does no harm in the columns that are only shown. The data may have been renumbered since
the sheet was made, so a row with no `ref` is known by what it shows wherever its ids could mean two items.
"""

import re
from collections.abc import Callable, Mapping, Sequence
from math import isclose
from pathlib import Path

from orchestrator.errors import InputError
from orchestrator.hits.cards import Card
from orchestrator.inputs.cells import number
from orchestrator.inputs.formats import ENCODING_ADVICE
from orchestrator.inputs.headers import column_key
from orchestrator.inputs.tables import read_table
from orchestrator.jobs.base import Job
from orchestrator.jobs.choices import answer_of
from orchestrator.questions import Json, Question
from orchestrator.review.records import HandedOut, cells
from orchestrator.sheets import Sheet

MOST_PROBLEMS = 10
EXACT_DIGITS = 11  # Excel shows a longer number as 1.23457E+11, and saves what it shows
_MONTH = "(jan|feb|m[aä]r|apr|ma[iy]|jun|jul|aug|sep|o[ck]t|nov|de[cz])[a-z]*"
_DATE = re.compile(rf"(?i)(\d{{1,4}}|{_MONTH})([-/.: ]+(\d{{1,4}}|{_MONTH}|[ap]m))+|{_MONTH}\d+|\d+{_MONTH}")


def blank_sheet(job: Job, questions: Sequence[Question], refs: Sequence[str]) -> Sheet:
    cards = list(map(job.card, questions))
    shown, ids = list(map(cells, cards)), set(map(column_key, job.id_columns))
    names = list(dict.fromkeys(name for each in shown for name in each if column_key(name) not in ids))
    headings = [f"shown {name}" if column_key(name) in {"question", "label", "ref"} else name for name in names]
    rows = [
        [*job.ids(question), card.prompt, *map(texts.get, names), None, ref]  # type: ignore[union-attr]
        for question, card, texts, ref in zip(questions, cards, shown, refs, strict=True)
    ]
    return Sheet([*job.id_columns, "question", *headings, "label", "ref"], rows)


def read_labels(
    path: Path,
    encoding: str,
    job: Job,
    by_ref: Mapping[str, HandedOut],
    find: Callable[[Sequence[str]], Question],
) -> dict[Question, Json]:
    """The filled rows of a sheet. The InputError names each wrong line."""
    table = read_table(path, encoding=encoding, required=[*job.id_columns, "label"], errors="replace")
    refs, prompts = table.optional("ref"), table.optional("question")
    handed_out: dict[tuple[str, ...], set[Question | None]] = {}
    for each in by_ref.values():
        handed_out.setdefault(each.ids, set()).add(each.question)
    by_look: dict[tuple[str, ...], list[tuple[str, ...]]] = {}
    for ids in handed_out:
        by_look.setdefault(tuple(map(_look, ids)), []).append(ids)

    def by_ids(ids: tuple[str, ...], row: int) -> Question:
        alike = [each for each in by_look.get(tuple(map(_look, ids)), ()) if each != ids and _fit(each, ids)]
        if len(alike) > 1 or (alike and ids in handed_out):
            raise InputError(f"{_named(ids)} may be Excel's spelling of {_named(alike[0])}. Keep the column `ref`.")
        ids = alike[0] if alike else ids
        meant = handed_out.get(ids, set())
        if all(each and job.ids(each) == ids for each in meant):
            return next(filter(None, meant), None) or find(ids)
        if shown := [each for each in meant if each and _shows(table.rows[row], job.card(each))]:
            return min(shown, key=lambda each: (job.ids(each) != ids, each.key))
        if table.has("ref") and not prompts[row]:
            return find(ids)  # the owner added the row
        raise InputError(
            f"{_named(ids)}, or the question, has changed since you were given it to review. Keep the column `ref`, "
            f"or remove the row. For what is {_named(ids)} now, give only the ids, `label` and an empty `ref`."
        )

    def identify(ids: tuple[str, ...], ref: str, row: int) -> Question | None:
        if not ref:
            return by_ids(ids, row)
        if ref not in by_ref:
            raise InputError(f"this campaign gave out no row with the ref {ref!r}. Is the sheet another campaign's?")
        given, question = by_ref[ref]
        if question and not _fit(given, ids) and not _fit(job.ids(question), ids):
            raise InputError(
                f"the row for {_named(given)} now says {_named(ids)}. Put that back, or if only some "
                "columns were sorted, undo the sort. A row that you add yourself needs a blank `ref`."
            )
        return question

    labels: dict[Question, Json] = {}
    lines: dict[Question, int] = {}
    problems = []
    for row, (label, ref, *named) in enumerate(
        zip(table.column("label"), refs, *map(table.column, job.id_columns), strict=True)
    ):
        try:
            if "\N{REPLACEMENT CHARACTER}" in "".join([label, *named]) and tuple(named) not in handed_out:
                raise InputError(f"this is not {encoding} text. {ENCODING_ADVICE}")
            question = identify(tuple(named), ref.lower(), row) if label or ref else None
            if label and not question:
                raise InputError(
                    f"{_named(named)}, or the question, has changed since this sheet was made. Remove the row."
                )
            if question and label:
                answer, line = answer_of(job, question, label), lines.setdefault(question, table.lines[row])
                if labels.setdefault(question, answer) != answer:
                    raise InputError(f"line {line} gives the same item another label. Keep one of them.")
        except InputError as error:
            problems.append(str(table.problem(row, str(error))))
    if problems:
        more = f" {len(problems) - MOST_PROBLEMS:,} more lines are wrong." if len(problems) > MOST_PROBLEMS else ""
        raise InputError(*problems[:MOST_PROBLEMS], f"No label was taken in.{more}")
    return labels


def _shows(row: Sequence[str], card: Card) -> bool:
    """Whether the card's words are all in the row, whatever a spreadsheet did to the spaces and signs between them."""
    wanted = [card.prompt, *cells(card).values()]  # type: ignore[union-attr]
    return set(map(_words, wanted)) <= {(), *map(_words, row)}


def _words(cell: str) -> tuple[str, ...]:
    return tuple(re.findall(r"\w+", cell))


def _named(ids: Sequence[str]) -> str:
    return " and ".join(map(repr, ids))


def _value(cell: str) -> float | None:
    return number(cell) if number(cell) is not None else number(cell, ",")


def _look(cell: str) -> str:
    """What is left of an id in the narrowest of Excel's spellings."""
    return cell.casefold() if (value := _value(cell)) is None else f"{value:.5e}"


def _fit(ids: Sequence[str], saved: Sequence[str]) -> bool:
    return all(map(_may_become, ids, saved))


def _may_become(name: str, cell: str) -> bool:
    """Whether a spreadsheet may have saved the id as that cell."""
    if name.casefold() == cell.casefold() or (_DATE.fullmatch(name) and _DATE.fullmatch(cell)):
        return True
    was, now = _value(name), _value(cell)
    if was is None or now is None:
        return False
    rounding = 6e-3 if "e" in cell.lower() else 1e-14 if len(name) > EXACT_DIGITS else 0
    return isclose(was, now, rel_tol=rounding)
