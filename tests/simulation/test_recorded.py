import csv
import subprocess
import sys

import pytest

from orchestrator.engines.crowdgame.matching.pairs import pair_key
from orchestrator.errors import InputError
from orchestrator.questions import Question
from orchestrator.simulation import label, match
from tests.jobs.label import corpus
from tests.jobs.match import shop


def replayed(crowd, question):
    return [(worker, crowd.reply(worker, question).value) for worker in crowd.arrivals([question])]


def pair(left, right):
    return Question("tuple", pair_key(left, right), 6)


def test_pairs_are_replayed_in_order_under_their_own_workers(tmp_path):
    path = tmp_path / "recorded.csv"
    path.write_text("left_id,right_id,worker,label\n1,2,zoe,1\n1,2,al,no\n1,2,zoe,0\n2,1,bo,1\n3,4,al,1\n")
    crowd = match.recorded(shop.load(tmp_path), path)
    assert replayed(crowd, pair("1", "2")) == [("zoe", 1), ("al", 0)]
    assert crowd.answers_left(pair("1", "2"), {"zoe", "bo"}) == 1
    assert crowd.answers_left(pair("4", "3"), ()) == crowd.answers_left(Question("rule", "r", 6), ()) == 0
    within_one_table = match.recorded(shop.load(tmp_path, right=None), path)
    assert replayed(within_one_table, pair("1", "2")) == [("zoe", 1), ("al", 0), ("bo", 1)]


@pytest.fixture
def texts(tmp_path):
    return corpus.load(tmp_path, [("a", "a novel"), ("b", "socks"), ("c", "a novel")], "id,text", "Is it a book?")


def test_copies_of_an_item_share_their_answers_and_other_ids_are_ignored(texts, tmp_path):
    rows = [("c", "zoe", "Yes"), ("gone", "al", 1), ("a", "al", 0), ("a", "zoe", 0)]
    crowd = label.recorded(texts, corpus.write(tmp_path / "recorded.csv", "id,worker,label", rows))
    assert [replayed(crowd, texts.problem.question(at)) for at in (0, 1)] == [[("zoe", 1), ("al", 0)], []]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("id,worker,label\na,,1", "line 2: worker is blank"),
        ("id,worker,label\na,al,perhaps", "line 2: label is 'perhaps'"),
        ("id,label\na,1", "no column 'worker'"),
        ("left_id,right_id,worker,label\n1,2,al,1", "none of the items' ids. It needs the columns id, worker and"),
    ],
)
def test_a_faulty_recording_is_refused(texts, tmp_path, content, message):
    (path := tmp_path / "recorded.csv").write_text(content)
    with pytest.raises(InputError, match=message):
        label.recorded(texts, path)


@pytest.mark.parametrize("strategy", ["adaptive", "paper"])
def test_a_label_campaign_buys_only_recorded_answers(tmp_path, strategy):
    rows, truth = corpus.coaching(40)
    corpus.write(tmp_path / "items.csv", "id,text,subject,object", rows)
    said = [(row[0], worker, each) for row, each in zip(rows[:30], truth, strict=False) for worker in ("zoe", "al")]
    corpus.write(tmp_path / "recorded.csv", "id,worker,label", said)
    (tmp_path / "c.toml").write_text(
        f'budget = "20.00"\nmax_rounds = 4\n[label]\nitems = "items.csv"\nquestion = "{corpus.QUESTION}"\n'
        f'strategy = "{strategy}"\n[simulation]\nrecorded = "recorded.csv"\n'
    )
    for command in (["run", "c.toml"], ["export", "c.toml", "--out", "out"]):
        subprocess.run([sys.executable, "-m", "orchestrator", *command], cwd=tmp_path, check=True)
    with (tmp_path / "out" / "labels.csv").open(encoding="utf-8-sig") as file:
        labels = list(csv.DictReader(file))
    answers = [int(row["yes_answers"]) + int(row["no_answers"]) for row in labels]
    assert sum(answers) >= 20
    assert max(answers) <= 2
    assert not any(answers[30:])
    assert all(int(row["label"]) == each for row, each, count in zip(labels, truth, answers, strict=True) if count)
