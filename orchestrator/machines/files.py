"""A machine's labels, from a file."""

from collections.abc import Callable
from pathlib import Path

from orchestrator.errors import InputError
from orchestrator.inputs.labels import MISSING, spelling
from orchestrator.inputs.tables import read_table
from orchestrator.jobs.base import Job
from orchestrator.jobs.choices import answer_of
from orchestrator.questions import CANT_TELL, NO_ANSWERS, Json, Opinion, Question


def read_opinions(
    path: Path,
    job: Job,
    encoding: str = "utf-8",
    id_column: str = "id",
    once_had: Callable[[str], bool] = lambda _: False,
) -> dict[Question, Opinion]:
    """A blank label, or a program's `NA`, says nothing. Copies of one item take the first copy's label."""
    table = read_table(path, encoding=encoding, required=["label"])
    columns = [id_column if name == "id" and table.has(id_column) else name for name in job.id_columns]
    claims = table.numbers("probability") if table.has("probability") else [None] * len(table)
    find, opinions, said = job.questions_by_id(NO_ANSWERS), dict[Question, Opinion](), dict[tuple[str, ...], Json]()
    for row, (label, claim, *ids) in enumerate(
        zip(table.column("label"), claims, *map(table.column, columns), strict=True)
    ):
        if label.casefold() in ("", CANT_TELL):
            continue
        question = None
        try:
            question = find(ids)
            if label in MISSING and spelling(label) not in map(spelling, job.choices(question)):
                continue
            value = answer_of(job, question, label)
            if said.setdefault(tuple(ids), value) != value:
                raise InputError("an earlier line gives the same item another label. Keep one of them.")
            if claim is not None and not 0 <= claim <= 1:
                raise InputError(f"the probability is {claim:g}. Give one from 0 to 1, or leave it blank.")
        except InputError as error:
            if not question and all(
                once_had(name) for name, column in zip(ids, columns, strict=True) if column != "variable"
            ):
                continue  # its row has been removed
            raise table.problem(row, str(error)) from None
        if claim is not None and value in (0, 1):  # it may be that of "yes", as in labels.csv
            claim = max(claim, 1 - claim)
        opinions.setdefault(question, Opinion(value, claim))
    if not opinions:
        raise InputError(f"{path} has no labels. Fill in its `label` column, or remove this machine.")
    return opinions
