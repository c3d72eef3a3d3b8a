from hypothesis import given
from hypothesis import strategies as st

from orchestrator.inputs.headers import column_key
from orchestrator.jobs.own_columns import distinct
from orchestrator.questions import Answer, AnswerLog
from tests.jobs.match.shop import MATCHES, SILENCE, load

PAIR = ("left_id", "right_id")


def test_linked_keeps_every_left_row_and_the_rest_of_the_right_is_listed(tmp_path):
    sheets = load(tmp_path).outcome(SILENCE).sheets
    rows = list(sheets["linked.csv"].records())
    assert [(row["left_id"], row["right_id"]) for row in rows] == sorted({*MATCHES, ("2", None)})
    assert [(row["price"], row["cost"]) for row in rows[:2]] == [("$149.00", "139.99"), ("$399.00", None)]
    assert list(sheets["unmatched_right.csv"].records()) == [
        {"right_id": "4", "cost": "24.90", "title": "Garmin suction cup mount"}
    ]


def test_colliding_and_hidden_columns_all_come_back(tmp_path):
    left = [("id", "name", "source", "left_name", "email"), ("1", "Zoe Marchetti", "web", "x", "zoe@example.org")]
    right = [("id", "Name", "dry_run"), ("7", "Zoe Marchetti", "007")]
    job = load(tmp_path, left, right, show=["name"], known=[(*PAIR, "label"), ("1", "7", "yes")])
    (row,) = job.outcome(SILENCE).sheets["linked.csv"].records()
    assert list(row.items())[4:] == [
        ("left_left_name", "Zoe Marchetti"),
        ("left_source", "web"),
        ("left_name", "x"),
        ("email", "zoe@example.org"),
        ("right_Name", "Zoe Marchetti"),
        ("right_dry_run", "007"),
    ]


@given(*[st.lists(st.sampled_from(["a", "b", "input_a", "input_input_a", "dry_run"]), unique=True)] * 2)
def test_no_two_columns_share_a_name(names, taken):
    taken = [name.upper() for name in taken]
    found = [*taken, *distinct(names, taken)]
    assert len(set(map(column_key, found))) == len(taken) + len(names)


def test_a_cluster_takes_the_commonest_value_then_the_longest_and_no_blank(tmp_path):
    people = [
        ("id", "name", "street", "cluster"),
        ("a", "Zoe Marchetti", "14 Harbour Ln", "N/A"),
        ("b", "Zoe Marchetti", "", "N/A"),
        ("ccc", "Zoe A. Marchetti", "14 Harbour Lane", "7"),
        ("d", "Ibrahim Okafor", "", ""),
    ]
    job = load(tmp_path, people, None, known=[(*PAIR, "label"), ("a", "b", "1"), ("a", "ccc", "1"), ("b", "ccc", "1")])
    sheet = job.outcome(SILENCE).sheets["deduplicated.csv"]
    assert sheet.columns == ("cluster", "ids", "id", "name", "street", "input_cluster")
    assert sheet.rows == [(1, "a; b; ccc", "a", "Zoe Marchetti", "14 Harbour Lane", "7"), (2, "d", *people[4])]


def test_scored_pairs_has_the_matches_and_then_the_pair_that_workers_refused(tmp_path):
    job = load(tmp_path)
    refused = job.questions_by_id(SILENCE)(("3", "1"))
    log = AnswerLog([Answer(refused, worker, 0, 1) for worker in "abc"])
    rows = job.outcome(log).sheets["scored_pairs.csv"].rows
    assert {row[:2] for row in rows[:3]} == MATCHES
    assert [row[4:] for row in rows if row[:2] == ("3", "1")] == [(0, 3)]
    assert [row[2] for row in rows] == sorted((row[2] for row in rows), reverse=True)
