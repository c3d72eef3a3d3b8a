"""Which classes workers mistake for which, and which items confuse them, as they are exported."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from functools import cache

import numpy as np

from orchestrator.columns import AnswerColumns, column
from orchestrator.jobs.label.coding import Coding
from orchestrator.questions import CANT_TELL, AnswerLog, Json
from orchestrator.sheets import Sheet

ITEM_COLUMNS = ("id", "label", "answers", "disagreeing", "cant_tell", "said", "notes", "text")
ENOUGH_CANT_TELL = 2  # on one item, after which it is left to the model and the owner


def given_up(coding: Coding, log: AnswerLog) -> set[str]:
    """The keys of the items on which at least half of the workers can't tell. More answers would be wasted."""
    classes, question = set(coding.problem.classes), column(log.answers, "question")
    unsure = column(log.answers, "value").array(lambda value: value not in classes)
    passed, asked = np.bincount(question.codes, unsure), np.bincount(question.codes)
    most = np.flatnonzero(passed >= np.maximum(ENOUGH_CANT_TELL, asked / 2))
    hopeless = (question.values[at] for at in most.tolist())
    return {each.key for each in hopeless if each.kind == "tuple"}


def confusion_sheets(coding: Coding, labels: Sequence[Json], log: AnswerLog) -> Mapping[str, Sheet]:
    """`labels` has the result for each tuple. The items come most confusing first."""
    problem, order = coding.problem, {value: at for at, value in enumerate(coding.problem.classes)}
    answers = AnswerColumns.of(log.answers)
    tuples = answers.question.array(lambda question: -1 if (at := problem.index(question)) is None else at)
    answers, tuples = answers.take(tuples >= 0), tuples[tuples >= 0]
    said = answers.value.map(lambda value: value if value in order else CANT_TELL)
    names = list(dict.fromkeys([*order, CANT_TELL]))
    given, right = said.array(names.index), np.array([order[label] for label in labels], np.int64)[tuples]
    cells, counts = np.unique(right * len(names) + given, return_counts=True)
    matrix = list(
        zip(*([names[at] for at in side] for side in divmod(cells, len(names))), counts.tolist(), strict=True)
    )

    odd = np.isin(tuples, tuples[(given != right) | answers.note.array(bool, bool)])
    heard: defaultdict[int, list[Json]] = defaultdict(list)
    notes: defaultdict[int, list[str]] = defaultdict(list)
    for at, value, note in zip(tuples[odd].tolist(), said.take(odd), answers.note.take(odd), strict=True):
        heard[at].append(value)
        if note:
            notes[at].append(note)

    @cache
    def tallied(label: Json, *values: Json) -> tuple[int, int, int, str]:
        counted = Counter(values)
        unsure = counted[CANT_TELL] * (CANT_TELL not in order)
        tally = "; ".join(f"{value} ({count})" for value, count in counted.most_common())
        return len(values), len(values) - counted[label] - unsure, unsure, tally

    items, rows = coding.items, []
    for at, values in heard.items():
        counted = tallied(labels[at], *values)
        row = items.ids[items.first_row[at]], labels[at], *counted, "\n".join(notes[at]), items.texts[at]
        rows.append((-counted[1] - counted[2] - len(notes[at]), at, row))
    return {
        "confusion.csv": Sheet(("label", "answer", "answers"), matrix),
        "confusing.csv": Sheet(ITEM_COLUMNS, [row for _, _, row in sorted(rows)]),
    }
