import pytest
from hypothesis import given
from hypothesis import strategies as st

from orchestrator.hits import forms

entities = st.lists(
    st.builds(
        lambda name, cells: {**cells, "name": name},
        st.text(min_size=1).filter(str.strip),
        st.dictionaries(st.text(min_size=1, max_size=30), st.text(), max_size=3),
    ),
    max_size=12,
)


@given(entities, st.booleans())
def test_a_list_survives_the_form_whatever_its_columns(entities, no_more):
    value = {"entities": entities, "no_more": no_more}
    form = forms.fill("enumerate", "q1", value)
    assert {forms.field_of(name) for name in form} == {"q1"}
    neighbour = forms.fill("enumerate", "q11", {"entities": [{"name": "other"}], "no_more": True})
    assert forms.read("enumerate", "q1", form | neighbour) == value


@pytest.mark.parametrize("kind", ["rule", "tuple"])
@pytest.mark.parametrize("value", [0, 1])
def test_yes_and_no_survive_the_form(kind, value):
    assert forms.read(kind, "q1", forms.fill(kind, "q1", value)) == value


@pytest.mark.parametrize("form", [{}, {"q1": ""}, {"q1": "yes"}, {"q1": "1|0"}, {"q2": "1"}])
def test_a_missing_or_malformed_choice_is_no_answer(form):
    assert forms.read("tuple", "q1", form) is None


@pytest.mark.parametrize(
    "form",
    [{}, {"q1_end": "maybe"}, {"q1_0_zz": "x"}, {forms.cell_name("q1", 0, "name"): " ", "q1_0_ff": "x"}],
)
def test_a_list_with_no_name_and_no_reason_is_no_answer(form):
    assert forms.read("enumerate", "q1", form) is None


def test_an_enormous_list_is_cut_down():
    form = {forms.cell_name("q", row, "name"): "x" * 900 for row in range(3000)}
    form |= {forms.cell_name("q", 0, f"column {at}"): "y" for at in range(200)}
    rows = forms.read("enumerate", "q", form)["entities"]
    assert (len(rows), len(rows[0]), len(rows[0]["name"])) == (
        forms.MAX_ROWS,
        forms.MAX_COLUMNS,
        forms.MAX_TYPED,
    )


def test_answers_are_read_from_free_text_and_from_selections():
    xml = """<?xml version="1.0" encoding="ASCII"?>
    <QuestionFormAnswers xmlns="http://example.org/QuestionFormAnswers.xsd">
      <Answer><QuestionIdentifier>a</QuestionIdentifier><FreeText>AT&amp;T &#128512;</FreeText></Answer>
      <Answer><QuestionIdentifier>b</QuestionIdentifier><FreeText/></Answer>
      <Answer><QuestionIdentifier>c</QuestionIdentifier>
        <SelectionIdentifier>1</SelectionIdentifier><SelectionIdentifier>0</SelectionIdentifier></Answer>
      <Answer><FreeText>nameless</FreeText></Answer>
    </QuestionFormAnswers>"""
    assert forms.parse_answers(xml) == {"a": "AT&T 😀", "b": "", "c": "1|0"}


@pytest.mark.parametrize(
    "xml",
    [
        "",
        "<QuestionFormAnswers><Answer>",
        '<!DOCTYPE a [<!ENTITY e "x">]><a><Answer><QuestionIdentifier>&e;</QuestionIdentifier></Answer></a>',
    ],
)
def test_malformed_or_unsafe_xml_holds_no_answers(xml):
    assert forms.parse_answers(xml) == {}
