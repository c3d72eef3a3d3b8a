import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import ValidationError

from orchestrator.engines.crowdgame.matching.pairs import pair_key
from orchestrator.errors import InputError
from orchestrator.jobs.base import Context
from orchestrator.jobs.match import preparation
from orchestrator.questions import Answer, AnswerLog
from orchestrator.simulation.match import crowd, true_pairs
from orchestrator.simulation.rehearsal import rehearse
from orchestrator.simulation.settings import SimulationSettings
from tests.jobs.match.shop import LEFT, MATCHES, RIGHT, SILENCE, load, matches, situation, write

PAIR = ("left_id", "right_id")
PEOPLE = [
    ("id", "name", "street"),
    ("a", "Zoë Marchetti", "14 Harbour Lane"),
    ("b", "ZOE MARCHETTI", "14 Harbour Ln"),
    ("c", "Zoe Marcheti", "14 harbour lane"),
    ("d", "Ibrahim Okafor", "220 Mill Lane"),
    ("e", "N/A", ""),
    ("f", "N/A", ""),
]


def test_tiny_tables_with_other_columns_and_the_same_ids_are_linked_with_no_answers(tmp_path):
    job = load(tmp_path)
    assert job.describe()["columns compared"] == "name / title, price / cost"
    assert matches(job) == MATCHES


def test_one_table_is_clustered_and_blanks_are_no_evidence(tmp_path):
    outcome = load(tmp_path, PEOPLE, None).outcome(SILENCE)
    cluster = dict(outcome.sheets["clusters.csv"].rows)
    assert cluster["a"] == cluster["b"] == cluster["c"]
    assert len(set(cluster.values())) == 4
    assert outcome.summary.found == len(outcome.sheets["matches.csv"].rows) == 3


def test_pairs_that_only_share_a_cluster_are_exported_as_inferred(tmp_path):
    job = load(tmp_path, PEOPLE, None, pairs=[PAIR, ("b", "a"), ("b", "c"), ("c", "c")])
    assert job.problem.size == 2
    assert [row[:2] for row in job.outcome(SILENCE).sheets["matches.csv"].rows if row[3] == "inferred"] == [("a", "c")]


def test_the_owners_decisions_are_final_and_gold_and_never_asked(tmp_path):
    job = load(tmp_path, known=[(*PAIR, "label"), ("1", "2", "no"), ("2", "4", "yes")])
    gold = job.gold()
    against = [Answer(question, f"w{n}", 1 - label, 1) for question, label in gold.items() for n in range(9)]
    assert sorted(gold.values()) == [0, 1]
    assert matches(job, AnswerLog(against)) & {("1", "2"), ("2", "4")} == {("2", "4")}
    assert not gold.keys() & {ask.question for ask in job.propose(situation()).asks}


def test_only_the_users_pairs_are_candidates(tmp_path):
    job = load(tmp_path, pairs=[PAIR, ("1", "2"), ("3", "1"), ("1", "2")])
    assert job.problem.size == 2
    assert matches(job) == {("1", "2")}


def test_one_to_one_gives_a_record_one_partner_at_most(tmp_path):
    right = [*RIGHT, ("5", *RIGHT[2][1:])]
    assert {("1", "2"), ("1", "5")} <= matches(load(tmp_path, right=right, one_to_one=False))
    assert len({("1", "2"), ("1", "5")} & matches(load(tmp_path, right=right, one_to_one=True))) <= 1


def test_workers_see_only_the_columns_in_show(tmp_path):
    job = load(tmp_path, show=["TITLE"])
    assert [row[0] for row in job.card(job.problem.question(0)).rows] == ["name / title"]


def test_the_users_rule_is_put_to_the_crowd_and_exported_in_the_form_that_is_read(tmp_path):
    job = load(tmp_path, rules=[("rule",), ("(Yellow, Magenta)",)])
    (question,) = [ask.question for ask in job.propose(situation()).asks if ask.question.kind == "rule"]
    assert len(job.card(question).examples) == 2
    sheet = job.outcome(AnswerLog([Answer(question, "w", 1, 1)])).sheets["rules.csv"]
    assert (sheet.rows[0][0], sheet.rows[0][4]) == ("magenta vs yellow", "accepted")
    assert load(tmp_path, rules=[sheet.columns, *sheet.rows]).describe()["candidate rules"].endswith("1 are yours")


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"left": [("id", "name"), ("1", "abc")], "right": [("id", "name"), ("1", "xyz")]}, "no candidate pairs"),
        ({"left": [("id", "name"), ("1", ""), ("2", "")], "right": None}, "no candidate pairs"),
        ({"left": LEFT[:2], "right": None}, "no candidate pairs"),
        ({"left": LEFT[:1]}, "nothing to match"),
        ({"compare": ["colour"]}, "compare lists 'colour'"),
        ({"pairs": [PAIR, ("1", "9")]}, "line 2: right_id '9' is no id in right.csv"),
        ({"pairs": [PAIR]}, "lists 0 pairs"),
        ({"known": [(*PAIR, "label"), ("1", "2", 1), ("1", "2", 0)]}, "line 3: this pair has the opposite label"),
        ({"rules": [("rule",), ("just words here",)]}, "line 2: 'just words here' is not a rule"),
        ({"rules": [("rule", "label"), ("a vs b", 1)]}, "its label is 0"),
    ],
)
def test_bad_input_is_named(tmp_path, keys, message):
    with pytest.raises(InputError, match=message):
        load(tmp_path, **keys)


def test_one_to_one_needs_two_tables(tmp_path):
    with pytest.raises(ValidationError, match="linking two tables"):
        load(tmp_path, right=None, one_to_one=True)


def test_past_the_limit_it_refuses_and_points_to_pairs(tmp_path, monkeypatch):
    monkeypatch.setattr(preparation, "MAX_RECORDS", 7)
    with pytest.raises(InputError, match="`pairs`"):
        load(tmp_path)
    assert load(tmp_path, pairs=[PAIR, ("1", "2")]).problem.size == 1


def test_the_cache_gives_the_same_result_and_follows_the_tables(tmp_path):
    context = Context(cache=tmp_path / "cache")
    fresh, again = (load(tmp_path, context=context).strategy.labelling(SILENCE) for _ in range(2))
    assert np.array_equal(fresh.probability, again.probability)
    assert matches(load(tmp_path, right=RIGHT[:3], context=context)) == MATCHES - {("3", "3")}


def test_a_truth_file_may_name_and_order_its_columns_freely(tmp_path):
    job = load(tmp_path, right=[RIGHT[0], *((f"r{row[0]}", *row[1:]) for row in RIGHT[1:])])
    plain = write(tmp_path / "a.csv", [PAIR, ("1", "r2")])
    turned = write(tmp_path / "b.csv", [("theirs", "ours"), ("r2", "1"), ("r9", "9")])
    assert true_pairs(job, plain).tolist() == true_pairs(job, turned).tolist() != []


@pytest.mark.parametrize("strategy", ["adaptive", "paper"])
@pytest.mark.parametrize("tables", [(LEFT, RIGHT), (LEFT[:2], [RIGHT[0], RIGHT[2]]), (PEOPLE, None)])
def test_a_tiny_dry_run_needs_no_truth_and_ends_by_itself(tmp_path, strategy, tables):
    job = load(tmp_path, *tables, strategy=strategy)
    played = rehearse(job, crowd(job, SimulationSettings(accuracy=1), 0), 10**6, max_rounds=40)
    assert played.rounds < 40
    said = {tuple(answer.question.detail.values()): answer.value for answer in played.log.answers}
    assert said
    assert all((pair in matches(job, played.log)) == value for pair, value in said.items())


def test_a_replay_asks_only_what_was_recorded(tmp_path):
    rows = [(*PAIR, "worker", "label"), ("1", "2", "w", 1), ("3", "1", "w", 0), ("3", "1", "v", 0)]
    recorded = write(tmp_path / "recorded.csv", rows)
    job = load(tmp_path, context=Context(replay=recorded))
    played = rehearse(job, crowd(job, SimulationSettings(recorded=recorded), 0), 10**6)
    assert job.problem.size == 2
    assert matches(job, played.log) == {("1", "2")}


@given(st.lists(st.tuples(st.text("a~ "), st.text("a~ ")), unique=True))
def test_no_two_pairs_share_a_key(pairs):
    assert len({pair_key(*pair) for pair in pairs}) == len(pairs)
