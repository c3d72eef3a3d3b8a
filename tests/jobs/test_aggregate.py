import csv

import pytest
from click.testing import CliRunner

from orchestrator.cli.main import main

ANSWERS = "task,worker,label\n007,a,cat\n007,b,Cat.\n007,c,dog\n8,a,bird\n8,b,bird\n8,b,dog\n8,c,\n9,c,cat\n"
BATCH = "HITId,WorkerId,AssignmentStatus,Input.text,{},Approve,Reject\n"


@pytest.fixture
def run(tmp_path):
    def aggregate(text, *options):
        """The rows written, and the message."""
        answers, out = tmp_path / "answers.csv", tmp_path / "labels.csv"
        answers.write_text(text, encoding="utf-8")
        result = CliRunner().invoke(main, ["aggregate", str(answers), "--out", str(out), *options])
        assert out.exists() == (result.exit_code == 0), result.output
        lines = out.read_text(encoding="utf-8-sig").splitlines() if out.exists() else []
        out.unlink(missing_ok=True)
        return list(csv.DictReader(lines)), result.output

    return aggregate


def labels(rows):
    return {row["task"]: row["label"] for row in rows}


@pytest.mark.parametrize("method", ["weighted", "majority"])
def test_labels_come_with_their_tallies_and_what_was_skipped(run, method):
    rows, message = run(ANSWERS, "--method", method)
    assert labels(rows) == {"007": "cat", "8": "bird", "9": "cat"}
    assert list(rows[0]) == ["task", "label", "probability", "majority", "votes_bird", "votes_cat", "votes_dog"]
    assert list(rows[0].values())[3:] == ["cat", "0", "2", "1"]
    assert all(0.5 < float(row["probability"]) < 1 for row in rows)
    assert "blank answers (1)" in message
    assert "repeats or from workers left out (1)" in message


def test_a_titled_file_with_other_names_gives_the_same(run):
    untidy = "Pilot;May\n" + ANSWERS.replace("task,worker,label", "Item,Rater,Answer").replace(",", ";")
    assert run(untidy, "--task", "item", "--worker", "rater", "--label", "answer")[0] == run(ANSWERS)[0]


def test_a_task_in_full_width_digits_is_the_same_task(run):
    assert run(ANSWERS.replace("8,a", "８,a"))[0] == run(ANSWERS)[0]


def test_workers_can_be_left_out(run):
    rows, message = run(ANSWERS, "--without", "a", "--without", "b")
    assert labels(rows) == {"007": "dog", "9": "cat"}
    assert "tasks with no answer left (1)" in message
    assert "no worker 'd'" in run(ANSWERS, "--without", "d")[1]


@pytest.mark.parametrize(
    ("given", "classes"),
    [
        ("1 1.0 -1 0", ["-1", "0", "1"]),
        ("a A", ["A", "a"]),
        ("Y y n", ["Y", "n"]),
        ("only", ["only"]),
        ("1 NA . n/a", ["1"]),
        ("cat NA None", ["None", "cat"]),
        ("EU NA", ["EU", "NA"]),
        ("a#b b#a a", ["a", "a#b"]),
        ("a|b b|a", ["a|b", "b|a"]),
    ],
)
def test_which_spellings_are_one_class(run, given, classes):
    rows, _ = run("task,worker,label\n" + "".join(f"{at},w,{each}\n" for at, each in enumerate(given.split())))
    assert list(rows[0])[4:] == [f"votes_{name}" for name in classes]


def test_batch_results_with_short_rows_a_comment_and_a_rejection(run):
    body = "H1,A1,Approved,=1+1,yes,fun\nH1,A2,Rejected,=1+1,no\nH2,A1,Submitted,x,no\n"
    rows, message = run(BATCH.format("Answer.same,Answer.comments") + body)
    assert labels(rows) == {"H1": "yes", "H2": "no"}
    assert (rows[0]["votes_no"], rows[0]["Input.text"]) == ("0", "'=1+1")
    assert "rejected assignments (1)" in message


def test_each_question_in_a_hit_is_a_task(run):
    rows, _ = run(BATCH.format("Answer.q1,Answer.q2") + "H1,A1,Approved,x,yes,no\nH2,A1,Approved,y,no,no\n")
    assert labels(rows) == {"H1:Answer.q1": "yes", "H2:Answer.q1": "no", "H1:Answer.q2": "no", "H2:Answer.q2": "no"}
    assert [row["Input.text"] for row in rows] == ["x", "y", "x", "y"]


@pytest.mark.parametrize("fields", ["Answer.pet.cat,Answer.pet.dog", "Answer.cat.on,Answer.dog.on"])
def test_radio_buttons_have_one_winner_and_checkboxes_each_their_own(run, fields):
    batch = BATCH.format(fields) + "H1,A1,Approved,x,true,false\nH2,A1,Approved,y,false,true\n"
    assert labels(run(batch)[0]) == {"H1": "cat", "H2": "dog"}
    assert len(run(batch + "H2,A2,Approved,y,true,true\n")[0]) == 4


@pytest.mark.parametrize("options", [(), ("--task", "HitId", "--worker", "WorkerId", "--label", "Answer 1")])
def test_an_older_export_skips_rejected_work(run, options):
    text = "HitId,WorkerId,Status,Answer 1\nH,A,Approved,oak\nH,B,Rejected,x\nH,C,Rejected,x\n"
    assert labels(run(text, *options)[0]) == {"H": "oak"}


@pytest.mark.parametrize(
    ("wide", "text"),
    [
        ("coders", "id,text,a,b\n1,One,x,x\n2,Two,y,NA\n3,Three,y,y\n"),
        ("coders", ",item,a,b\n0,1,x,x\n1,2,y,\n2,3,y,y\n"),
        ("items", ",1,2,3\n1,x,y,y\n2,x,,y\n"),
    ],
)
def test_a_wide_sheet_gives_what_the_long_one_does(run, wide, text):
    assert run(text, "--wide", wide)[0] == run("task,worker,label\n1,a,x\n2,a,y\n3,a,y\n1,b,x\n3,b,y\n")[0]


def test_unlike_fields_need_a_choice(run):
    batch = BATCH.format("Answer.mood,Answer.age") + "H1,A1,Approved,x,glad,31\n"
    assert "say with --label" in run(batch)[1]
    assert labels(run(batch, "--label", "mood")[0]) == {"H1": "glad"}


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("task,worker,label\n", "no answers to count"),
        ("task,worker,lable\n1,a,0\n", "Did you mean 'lable'?"),
        ("task,worker,label\n1,a,0\n,b,1\n", "line 3: task is blank"),
        ("task,worker,label\n" + "".join(f"1,a,text {at}\n" for at in range(1001)), "not free text"),
    ],
    ids=["empty", "misspelt", "blank", "free text"],
)
def test_bad_input_is_explained(run, text, complaint):
    rows, message = run(text)
    assert not rows
    assert complaint in message


def test_the_answers_are_never_overwritten(tmp_path):
    path = tmp_path / "answers.csv"
    path.write_text(ANSWERS)
    assert CliRunner().invoke(main, ["aggregate", str(path), "--out", str(path)]).exit_code == 1
    assert path.read_text() == ANSWERS


def test_agreement_is_given_with_its_interval(run):
    assert "Krippendorff's alpha: 0.500 (90% interval " in run(ANSWERS)[1]
