import re
from html import unescape
from xml.etree import ElementTree

import pytest
from hypothesis import given
from hypothesis import strategies as st

from orchestrator.errors import InputError
from orchestrator.hits.cards import Blank, FactCard, ListCard, PairCard, RuleCard, TextCard
from orchestrator.hits.highlighting import differences, excerpt, highlight
from orchestrator.hits.pages import Pages
from orchestrator.hits.screening import screening_test
from orchestrator.mturk_formats import MAX_BYTES

PAGES = Pages("Compare products", "Colour does not matter.")
PAIR = PairCard("Same?", [("name", "Acme KT-200 kettle", "acme kettle KT200, red")])
AWKWARD = ["AT&T <b>", "\"'", "]]>", "</script>", "{{ x }}", "😀", "東京", "القاهرة", "&#128512;"]


def cards_holding(text):
    tuples = [PairCard(text, [(text, text, text)]), TextCard(text, text), FactCard(text, [(text, text)])]
    return [*tuples, RuleCard(text, tuples), ListCard(text, 1, [(text, text)], [text], [Blank(text, [text])])]


def page_in(xml):
    return ElementTree.fromstring(xml)[0].text


def visible(html):
    return unescape(re.sub(r"<[^>]*>", "", html))


@pytest.mark.parametrize("text", AWKWARD)
def test_awkward_text_shows_literally_on_every_card(text):
    def shown(text):
        xml = Pages(text, text).xml([(f"q{at}", card) for at, card in enumerate(cards_holding(text))])
        assert max(xml) <= "\uffff"
        return visible(page_in(xml))

    assert shown(text) == shown("PLAIN").replace("PLAIN", text)


@given(st.text(st.characters(), max_size=40))
def test_any_text_gives_well_formed_xml(text):
    xml = PAGES.xml([(f"q{at}", card) for at, card in enumerate(cards_holding(text + "\x0b\ud800"))])
    assert page_in(xml.encode()).count("<fieldset") == 5


def test_eighteen_pairs_that_fill_their_cells_fit_in_a_hit():
    left, right = (" ".join(f"word{at}" for at in range(0, 9000, step))[:700] for step in (2, 5))
    card = PairCard("Same?", [("name", "Acme kettle", "Acme jug"), ("description", left, right)])
    assert len(PAGES.xml([(f"q{at}", card) for at in range(18)]).encode()) <= MAX_BYTES


def test_a_pair_with_many_enormous_cells_still_fits():
    left, right = (" ".join(f"λέξη{at}&" for at in range(0, 9000, step)) for step in (2, 5))
    xml = PAGES.xml([("q", PairCard("Same?", [("text", left, right)] * 6))])
    assert len(xml.encode()) <= MAX_BYTES
    assert xml.count("Show the rest") == 12


@pytest.mark.parametrize(
    ("text", "other", "marked"),
    [
        ("Acme KT-200 kettle", "kettle, acme kt200", "Acme KT-200 kettle"),
        ("big red kettle 1.5", "kettle 15", "<mark>big red</mark> kettle <mark>1.5</mark>"),
        ("-5", "5", "<mark>-5</mark>"),
        ("東京都", "京都", "<mark>東</mark>京都"),
        ("kettle", "", "kettle"),
        ("Cafe\u0301 Zoë", "Café Zoe\u0308", "Café Zoë"),
        ("か\u3099き", "がき", "がき"),
    ],
)
def test_only_real_differences_are_marked(text, other, marked):
    assert differences(text, other) == marked


def test_a_phrase_may_be_matched_in_another_column_but_a_value_may_not():
    rows = [("name", "AT&T 27 inch screen", "AT&T screen"), ("about", "flat", "27 inch"), ("stock", "27", "3")]
    page = PAGES.html([("q", PairCard("Same?", rows))])
    assert "AT&amp;T 27 inch screen" in page
    assert "<mark>27</mark>" in page


@given(st.text(max_size=30), st.lists(st.tuples(st.integers(0, 35), st.integers(0, 35)), max_size=4))
def test_highlighting_never_changes_the_text(text, spans):
    assert visible(str(highlight(text, spans))).replace("\r", "") == text.replace("\r", "")


def test_an_excerpt_keeps_the_mentions():
    text = "far " * 9 + "near X " + "far " * 9 + "by Y here" + " far" * 9
    spans = [(text.index(name), text.index(name) + 1) for name in "XY"]
    assert excerpt(text, spans, 2) == "… near <mark>X</mark> far … by <mark>Y</mark> here …"


def own(tmp_path, **sources):
    for name, source in sources.items():
        (tmp_path / f"my_{name}.html").write_text(source, encoding="utf-8")
    return Pages("Title", "", {name: tmp_path / f"my_{name}.html" for name in sources})


def test_an_owner_can_replace_a_template_or_build_on_ours(tmp_path):
    pages = own(
        tmp_path,
        base='{% extends "default/base.html" %}{% block header %}Our lab ]]> 😀{% endblock %}',
        tuple='{{ card.prompt }}<input name="{{ field }}">',
    )
    page = page_in(pages.xml([("q1", FactCard("A & B?", []))]))
    assert "Our lab ]]> &#128512;" in page
    assert 'A &amp; B?<input name="q1">' in page


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("\n{{ card.promt }}", r"my_tuple.html, line 2: .*promt"),
        ("\n\n{% if %}", r"my_tuple.html, line 3: "),
        ("{% include 'gone.html' %}", r"my_tuple.html, line 1: .*gone.html"),
        ('<input name="answer">', r"my_tuple.html: the page needs a control with name=\"\{\{ field \}\}\""),
    ],
)
def test_a_fault_in_a_template_names_its_file_and_line(tmp_path, source, message):
    with pytest.raises(InputError, match=message):
        own(tmp_path, tuple=source).html([("q1", PAIR)])


def test_all_unreadable_templates_are_reported_together(tmp_path):
    (tmp_path / "latin.html").write_bytes(b"caf\xe9")
    with pytest.raises(InputError) as caught:
        Pages("Title", "", {"rule": tmp_path / "gone.html", "tuple": tmp_path / "latin.html"})
    gone, latin = caught.value.problems
    assert "gone.html: No such file" in gone
    assert "latin.html is not UTF-8" in latin


def test_the_screening_test_shows_the_records_and_scores_the_right_answers():
    items = [("a", PAIR, 1), ("b", TextCard("True?", "AT&T 😀\x0b"), 0)]
    form, key = map(ElementTree.fromstring, screening_test("Read <this>.", items))
    texts = [text.text for text in form.iterfind(".//{*}Text")]
    assert {"Read <this>.", "name: Acme KT-200 kettle", "AT&T 😀 "} <= set(texts)
    assert [choice.text for choice in key.iterfind(".//{*}SelectionIdentifier")] == ["1", "0"]
    assert key.findtext(".//{*}MaximumSummedScore") == "2"


def test_a_fault_in_a_template_for_later_rounds_shows_with_the_first_page(tmp_path):
    with pytest.raises(InputError, match=r"my_rule\.html, line 1"):
        own(tmp_path, rule="{{ card.nothing }}").html([("q1", PAIR)])
