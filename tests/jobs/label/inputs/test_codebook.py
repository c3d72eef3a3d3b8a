"""Reading a codebook, and the files that use its labels."""

import pytest

from orchestrator.errors import InputError
from orchestrator.hits.cards import Code
from orchestrator.inputs.tables import read_table
from orchestrator.jobs.label.inputs.codebook import Variable, labelled, read_codebook
from orchestrator.jobs.label.settings import LabelSettings

TWO = "variable,label\ntopic,Roads\n,Waste\ndanger,yes\nDanger,no\n"


@pytest.fixture
def saved(tmp_path):
    def save(text, name="codebook.csv"):
        (tmp_path / name).write_text(text, encoding="utf-8")
        return tmp_path / name

    return save


def test_a_class_has_a_definition_and_examples(saved):
    path = saved('Variable;Label;Definition;Examples\nmood; very  calm ;At ease;"One\n\nTwo"\nmood;None;;\n')
    assert read_codebook(path, "utf-8") == [
        Variable("", "", [Code("very calm", "At ease", ("One", "Two")), Code("None")])
    ]


def test_a_blank_variable_is_the_one_above(saved):
    found = {each.name: each.classes for each in read_codebook(saved(TWO), "utf-8")}
    assert found == {"topic": ("Roads", "Waste"), "danger": ("yes", "no")}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("class\na\nb\n", "has no column 'label'"),
        ("label\n", "has no classes"),
        ("label\na\n", "line 2: the codebook has only one class"),
        ("label\na\nb\nA\n", "line 4: the label 'A' repeats line 2"),
        ("label\n1.1\n1.10\n", "line 3: .* A spreadsheet takes it for 1.1"),
        ("label\na\nb\x1b\n", "line 3: the label .* has a control character"),
        ("label,definition\na,x\n,y\n", "line 3: label is blank"),
        ("label,question\na,Why?\nb,How?\n", "line 3: the codebook has a second question"),
        ("variable,label\n,a\nv,b\n", "line 2: variable is blank"),
        (TWO + "topik,Parks\n", "line 6: the variable 'topik' has only one class"),
        ("label\n" + "".join(f"c{at}\n" for at in range(201)), "line 202: the codebook has 201 classes"),
    ],
    ids=range(11),
)
def test_a_bad_codebook_is_refused(saved, text, message):
    with pytest.raises(InputError, match=message):
        read_codebook(saved(text), "utf-8")


def classes(saved, codebook, text):
    variables = read_codebook(saved(codebook), "utf-8")
    parts = labelled(read_table(saved(text, "known.csv")), variables)
    return [dict(zip(part.column("id"), found, strict=True)) for part, found in parts]


def test_labels_are_known_however_they_are_saved(saved):
    assert classes(saved, "label\n1\n2\nNo idea\n", "id,label\na,2.0\nb,NO  IDEA\nc,1\n") == [{"a": 1, "b": 2, "c": 0}]
    expected = [{"a": 1}, {"a": 0, "b": 1}]
    assert classes(saved, TWO, "id,variable,label\na,Topic,waste\na,danger,TRUE\nb,danger,0\n") == expected
    assert classes(saved, TWO, "id,danger,topic\na,Y,waste\nb,no,\n") == expected


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("id,topic\na,Rodes\n", "line 2: 'Rodes' is no label of 'topic' in the codebook. Is it 'Roads'"),
        ("id,variable,label\na,mood,yes\n", "line 2: 'mood' is no variable"),
        ("id,label\na,yes\n", "needs the columns variable and label, or a column for each of topic, danger"),
    ],
)
def test_a_label_outside_the_codebook_is_refused(saved, text, message):
    with pytest.raises(InputError, match=message):
        classes(saved, TWO, text)


def test_a_longer_choice_is_given_more_time():
    def seconds(count, definition=""):
        return Variable(codes=[Code(str(at), definition) for at in range(count)]).seconds

    assert Variable().seconds == seconds(2) < seconds(4) < seconds(4, "Some words to read") < seconds(77)


@pytest.mark.parametrize(
    ("question", "certain"),
    [
        ("Which emotion does the writer express?", True),
        ("Is this review positive, negative or neutral?", True),
        ("Is the post about sports, politics, or science?", True),
        ("Emotion: anger, joy, optimism, sadness", True),
        ("Does the writer feel anger, joy or sadness?", True),
        ("Give the stance (favor/against/none)", True),
        ("The tone is a) kind b) rude", True),
        ("Is this positive or negative?", False),
        ("Does this mention cats, dogs or birds?", False),
        ("Is there any swearing, abuse or threat?", False),
        ("Is this about sports, politics or science? Yes or no?", None),
        ("Does it name any of these: cats, dogs, birds?", None),
        ("What matters is the tone. Is it rude?", None),
        ("Does this say that {{ subject }} bought or merged with {{ object }}?", None),
        ("Is this a review of a book?", None),
    ],
)
def test_a_question_that_lists_options_needs_a_codebook(question, certain):
    misfit = LabelSettings(items="items.csv", question=question).misfit()
    assert (misfit and misfit[1]) == certain
    assert LabelSettings(items="items.csv", question=question, codebook="codebook.csv").misfit() is None
