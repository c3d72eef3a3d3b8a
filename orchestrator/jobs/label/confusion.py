"""Which classes workers mistake for which, and which items confuse them, as they are exported."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence

from orchestrator.jobs.label.coding import Coding
from orchestrator.questions import CANT_TELL, Answer, AnswerLog, Json
from orchestrator.sheets import Sheet

ITEM_COLUMNS = ("id", "label", "answers", "disagreeing", "cant_tell", "said", "notes", "text")
ENOUGH_CANT_TELL = 2  # on one item, after which it is left to the model and the owner


def given_up(coding: Coding, log: AnswerLog) -> set[str]:
    """The keys of the items on which at least half of the workers can't tell. More answers would be wasted."""
    classes, checks = set(coding.problem.classes), [each for each in log.answers if each.question.kind == "tuple"]
    asked = Counter(each.question.key for each in checks)
    passed = Counter(each.question.key for each in checks if each.value not in classes)
    return {key for key, count in passed.items() if count >= max(ENOUGH_CANT_TELL, asked[key] / 2)}


def confusion_sheets(coding: Coding, labels: Sequence[Json], log: AnswerLog) -> Mapping[str, Sheet]:
    """`labels` has the result for each tuple. The items come most confusing first."""
    problem, order = coding.problem, {value: at for at, value in enumerate(coding.problem.classes)}
    answers: defaultdict[int, list[Answer]] = defaultdict(list)
    for answer in log.answers:
        if (at := problem.index(answer.question)) is not None:
            answers[at].append(answer)
    cells: Counter[tuple[Json, Json]] = Counter()
    rows = []
    for at, given in answers.items():
        said = Counter(each.value if each.value in order else CANT_TELL for each in given)
        cells.update({(labels[at], value): count for value, count in said.items()})
        unsure, notes = said[CANT_TELL] * (CANT_TELL not in order), [each.note for each in given if each.note]
        if (missed := len(given) - said[labels[at]]) or notes:
            tally = "; ".join(f"{value} ({count})" for value, count in said.most_common())
            counts = len(given), missed - unsure, unsure
            row = given[0].question.detail["id"], labels[at], *counts, tally, "\n".join(notes), coding.items.texts[at]
            rows.append(((-missed - len(notes), at), row))
    matrix = sorted(cells, key=lambda cell: [order.get(value, len(order)) for value in cell])
    return {
        "confusion.csv": Sheet(("label", "answer", "answers"), [(*cell, cells[cell]) for cell in matrix]),
        "confusing.csv": Sheet(ITEM_COLUMNS, [row for _, row in sorted(rows)]),
    }
