from random import Random

import numpy as np
import pytest

from orchestrator.columns import AnswerColumns, Coded
from orchestrator.questions import Answer, Question
from orchestrator.reports.exports import as_csv
from orchestrator.sheets import Joined, Sheet


@pytest.mark.parametrize("seed", range(20))
def test_columns_hold_what_a_list_of_answers_does(seed):
    chance = Random(seed)
    questions = [Question(chance.choice(["tuple", "rule"]), f"q{n}", 5.0) for n in range(6)]
    values = [0, 1, "1", "can't tell", {"tone": "warm"}]
    answers = [
        Answer(chance.choice(questions), chance.choice("abc"), chance.choice(values), n // 5, chance.random(), "")
        for n in range(seed * 2)
    ]
    columns, kept = AnswerColumns.of(answers), np.array([chance.random() < 0.5 for _ in answers], bool)
    some = [answer for answer, keep in zip(answers, kept, strict=True) if keep]
    assert list(columns) == answers
    assert list(columns.take(kept)) == some
    assert columns.take(kept).worker.values == list(dict.fromkeys(answer.worker for answer in some))
    assert list(columns.checks()) == [answer for answer in answers if answer.question.kind == "tuple"]


def test_mapping_merges_values_that_become_alike():
    lower = Coded.of(["b", "A", "B", "a"]).map(str.lower)
    assert (lower.values, lower.codes.tolist()) == (["b", "a"], [0, 1, 0, 1])


@pytest.mark.parametrize("seed", range(20))
def test_joined_rows_are_written_as_plain_ones_are(seed):
    chance, cells = Random(seed), ["", None, "=1+1", "-2", 'a,"b"', "x\r\ny", "é", 3, 0.5, " @x"]
    groups = [
        ([tuple(chance.choices(cells, k=width)) for _ in range(4)], chance.choices(range(4), k=seed))
        for width in (1, 2, 1)
    ]
    joined = Sheet("abcd", Joined(groups))
    plain = Sheet("abcd", list(joined.rows))
    assert as_csv(joined) == as_csv(plain)
    assert as_csv(joined.with_column("e", "-x")) == as_csv(plain.with_column("e", "-x"))
