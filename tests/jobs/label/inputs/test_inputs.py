import numpy as np
import pytest

from orchestrator.engines.crowdgame.rules import rule_question
from orchestrator.errors import InputError
from orchestrator.questions import Answer, AnswerLog
from tests.jobs.label.corpus import coaching, load, sheet, write

ROWS, LABELS = coaching(200)
OFFSETS = "id,text,subject,object,subject_start,object_start"


def first_card(job):
    return job.card(job.problem.question(0))


def with_rules(folder, *rules, rows=ROWS, **more):
    return load(folder, rows, rules=write(folder / "rules.csv", "rule,label", rules), **more)


@pytest.mark.parametrize(
    ("row", "marks"),
    [
        (("Ann saw Annabel and Bo", "Ann", "Bo", "", ""), [(0, 3), (20, 22)]),
        (("Ann left. Then Ann met Bo", "Ann", "Bo", "", ""), [(15, 18), (23, 25)]),
        (("Ann left. Then Ann met Bo", "Ann", "Bo", 0, 23), [(0, 3), (23, 25)]),
        (("  Ann left. Then Ann met Bo", "Ann", "Bo", 2, 25), [(0, 3), (23, 25)]),
        (("BO met ann  lee", "Ann Lee", "Bo", "", ""), [(0, 2), (7, 15)]),
        (("Lee met Lee", "Lee", "Lee", "", ""), [(0, 3), (8, 11)]),
        (("Ann Lee spoke", "Ann Lee", "Lee", 0, 4), [(0, 7), (4, 7)]),
        (("张三指导李四", "张三", "李四", "", ""), [(0, 2), (4, 6)]),
    ],
)
def test_the_mentions_are_found_and_marked(tmp_path, row, marks):
    assert first_card(load(tmp_path, [("a", *row)], OFFSETS)).marks == marks


def test_names_stay_text_in_the_question(tmp_path):
    card = first_card(load(tmp_path, [("a", "{{ 7*7 }} met <b>", "{{ 7*7 }}", "<b>")]))
    assert card.prompt == "Does this say that {{ 7*7 }} coaches <b>?"


@pytest.mark.parametrize(
    ("question", "message"),
    [
        ("Is {{ subjet }} here?", "uses 'subjet'"),
        ("Is {{ subject ?", "not a valid template"),
        ("Is {subject} here?", r"Write \{\{ subject \}\}"),
        ("Is {{ subject.upper() }} here?", "may hold only names"),
        ("{% for a in text %}?{% endfor %}", "may hold only names"),
        ("Is {{ subject | center }} here?", "may hold only names"),
        ("{{ text }}", "asks nothing"),
    ],
)
def test_a_bad_question_is_refused(tmp_path, question, message):
    with pytest.raises(InputError, match=message):
        load(tmp_path, ROWS[:1], question=question)


@pytest.mark.parametrize(
    ("rows", "header", "message"),
    [
        ([("a", "Ann met Bo", "Ann", "Cy")], "id,text,subject,object", "line 2: the object 'Cy' is not in the text"),
        ([("a", "Ann met Bo")], "id,text", "need both of those columns"),
        ([("a", "x"), ("a", "y")], "id,text", "repeats line 2"),
        ([("a", "<" * 20_000)], "id,text", "line 2: the text takes over"),
        ([], "id,text", "has 0 items"),
    ],
)
def test_bad_items_are_refused(tmp_path, rows, header, message):
    with pytest.raises(InputError, match=message):
        load(tmp_path, rows, header)


def test_copies_are_asked_once_and_share_the_answer(tmp_path):
    job = load(tmp_path, [("a", "hello"), ("b", "bye"), ("c", "hello")], "id,text", "Is it a greeting?")
    log = AnswerLog([Answer(job.problem.question(0), f"w{at}", 1, 1) for at in range(6)])
    labels = sheet(job.outcome(log), "labels.csv")
    assert job.problem.size == 2
    assert [(row["label"], row["source"]) for row in labels[::2]] == [(1, "crowd"), (1, "inferred")]


def test_known_labels_are_final_and_gold_and_suggest_rules(tmp_path):
    rows = [(row[0], "yes" if label else "no") for row, label in zip(ROWS[:40], LABELS, strict=False)]
    job = load(tmp_path, ROWS, known=write(tmp_path / "known.csv", "id,label", rows))
    against = [Answer(job.problem.question(0), f"w{at}", 1 - LABELS[0], 1) for at in range(5)]
    outcome = job.outcome(AnswerLog(against))
    assert [row["probability"] for row in sheet(outcome, "labels.csv")[:40]] == LABELS[:40].tolist()
    assert list(job.gold().values()) == LABELS[:40].tolist()
    rules = job.problem.rules(job.problem.known).places
    assert {("mentor", 1), ("sued", 0)} <= rules.keys()
    assert not {("mentor", 0), ("sued", 1), ("is", 0)} & rules.keys()


@pytest.mark.parametrize(
    ("header", "rows", "message"),
    [
        ("id,label", [("zz", 1)], "line 2: 'zz' is no id"),
        ("id,label", [("n1", 1), ("n1", 0)], "line 3: 'n1' has another label"),
        ("name,label", [("n1", 1)], "id and label, or subject and object"),
    ],
)
def test_bad_known_labels_are_refused(tmp_path, header, rows, message):
    with pytest.raises(InputError, match=message):
        load(tmp_path, ROWS, known=write(tmp_path / "known.csv", header, rows))


def test_known_pairs_teach_the_model_but_are_not_final(tmp_path):
    pairs = [(row[2].upper(), row[3], label) for row, label in zip(ROWS[:100], LABELS, strict=False)]
    job = load(tmp_path, ROWS, known=write(tmp_path / "known.csv", "subject,object,label", pairs))
    chance = job.strategy.labelling(AnswerLog()).probability[100:]
    assert not job.gold()
    assert chance[LABELS[100:] == 1].mean() > 2 * chance[LABELS[100:] == 0].mean()
    assert ("mentor", 1) in job.problem.rules(job.problem.known).places


def test_a_phrase_is_two_words_that_mostly_come_together(tmp_path):
    rows = [(at, f"w{at}a w{at}b w{at}c" + " near Cape Town" * (at < 6)) for at in range(300)]
    rule_texts = load(tmp_path, rows, "id,text", "Is it far?").problem.rule_texts.text
    assert "cape town" in rule_texts


def test_the_users_rules_cover_what_they_say(tmp_path):
    pattern = r"/{subject} (is )?trained by {{ object }}/"
    job = with_rules(tmp_path, ("Long  Coached", "yes"), (pattern, 0), ("nowhere", 0))
    rules = job.problem.rules(job.problem.known)
    covered = {text: rules.covered(at).tolist() for at, text in enumerate(rules.text)}
    assert covered == {
        "long coached": [at for at, row in enumerate(ROWS) if "long coached" in row[1]],
        pattern: [at for at, row in enumerate(ROWS) if f"{row[2]} is trained by" in row[1]],
        "nowhere": [],
    }
    card = job.card(rule_question(rules, rules.places["long coached", 1]))
    assert "“long coached”" in card.prompt
    assert ["long coached" in example.text for example in card.examples] == [True] * 3


@pytest.mark.parametrize(
    ("pattern", "message"),
    [
        ("/(open/", "not a valid regular expression"),
        ("/open", "slash at both ends"),
        ("/((a{999}){999}){999}/", "too large"),
        ("/(a|aa)+$/", "takes too long"),
    ],
)
def test_a_bad_pattern_is_refused_and_cannot_hang(tmp_path, pattern, message):
    with pytest.raises(InputError, match=f"rules.csv, line 2: .*{message}"):
        with_rules(tmp_path, (pattern, 1), rows=[("a", "Ann met Bo " + "a" * 80 + "!", "Ann", "Bo")])


def test_the_cache_changes_nothing(tmp_path):
    jobs = [with_rules(tmp_path, ("/met/", 0), cache=cache) for cache in (None, tmp_path / "c", tmp_path / "c")]
    labels = np.where(np.arange(200) < 50, LABELS, -1)
    for job in jobs[1:]:
        assert job.problem.guess(labels).tolist() == jobs[0].problem.guess(labels).tolist()
        assert job.problem.rules(labels).text == jobs[0].problem.rules(labels).text
