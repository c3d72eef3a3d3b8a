"""A codebook's cards in Chromium: number keys, type-ahead, several variables, "can't tell" and notes."""

import pytest
from axe_playwright_python.sync_playwright import Axe

from orchestrator.errors import InputError
from orchestrator.hits import forms
from orchestrator.hits.cards import Choice, Code, RuleCard, TextCard
from orchestrator.hits.pages import Pages
from orchestrator.questions import CANT_TELL

MOODS = [Code("calm", "At ease", ["All is well"]), Code('<b>"cross"</b> & 😀', "</dl><script>x()</script>"), Code("1")]
YES_NO = [Code("yes"), Code("no")]


def many(count):
    fillers = [Code(f"topic {at}", f"Everything about matter {at * 7919}", ["For instance"]) for at in range(count - 3)]
    return [*fillers, Code("card"), Code("card arrival"), Code("Café", "A <i>place</i> for espresso")]


def cards(*choices, fields="abc"):
    return [(field, TextCard("Which?", f"Text {field}", choices=choices)) for field in fields]


def answers(posts, fields="abc", variables=("",)):
    _, form = posts.get(timeout=20)
    return [forms.read("tuple", field, form, variables) for field in fields], form


def test_number_keys_choose_a_class_and_zero_is_cant_tell(visit):
    frame, keyboard, posts = visit(cards(Choice(MOODS)))
    keyboard.type("y7")
    assert frame.locator(":checked").count() == 0
    keyboard.type("210kk3")
    keyboard.press("Enter")
    assert answers(posts)[0] == [MOODS[1].label, "1", CANT_TELL]


def test_plain_yes_or_no_has_cant_tell_and_a_note_too(visit):
    frame, keyboard, posts = visit([("r", RuleCard("Always?", [])), *cards()])
    keyboard.type("0y0")
    frame.click("summary >> nth=2")
    frame.wait_for_selector("[name=b_note]:focus")
    keyboard.type("any irony?\nny\n")
    said, form = answers(posts, variables=())
    assert (form["r"], said, forms.note("b", form)) == ("1", [CANT_TELL, 0, 1], "any irony?")
    assert forms.read("rule", "r", {"r": CANT_TELL}) is None


@pytest.mark.parametrize("count", [12, 200])
def test_type_ahead_finds_labels_and_definitions(visit, count):
    frame, keyboard, posts = visit(cards(Choice(many(count)), fields="abcd"))
    frame.wait_for_selector("#codebook dt", state="attached")
    frame.focus("[name=a]")
    for typed in ("CARD\n", "espresso\n", "card"):
        keyboard.type(typed)
    keyboard.press("ArrowDown")
    keyboard.press("Enter")
    frame.click("button.unsure >> nth=3")
    keyboard.press("Enter")
    assert answers(posts, "abcd")[0] == ["card", "Café", "card arrival", CANT_TELL]


def test_what_is_typed_must_be_a_class(visit):
    frame, keyboard, posts = visit(cards(Choice(many(12)), fields="a"))
    frame.focus("[name=a]")
    keyboard.type("zebra\n")
    frame.click("#submitButton")
    assert frame.locator(".missing").count() == 1
    frame.fill("[name=a]", "cafe")
    frame.click("[role=option]")
    frame.click("#submitButton")
    assert answers(posts, "a")[0] == ["Café"]


def test_several_variables_and_a_rule_are_answered_in_turn_with_a_note(visit):
    choices = Choice(MOODS, "mood", "How?"), Choice(many(12), "topic é", "What?"), Choice(YES_NO, "urgent", "Now?")
    frame, keyboard, posts = visit([("r", RuleCard("Always?", [])), *cards(*choices, fields="ab")])
    keyboard.type("y1arrival\n")
    frame.click("summary >> text=Add a note")
    frame.wait_for_selector("[name=a_note]:focus")
    keyboard.type("2 jokes?\n2")
    keyboard.type("0cafe\n1\n")
    said, form = answers(posts, "ab", ["mood", "topic é", "urgent"])
    assert said == [
        {"mood": "calm", "topic é": "card arrival", "urgent": "no"},
        {"mood": CANT_TELL, "topic é": "Café", "urgent": "yes"},
    ]
    assert (form["r"], forms.note("a", form), forms.note("b", form)) == ("1", "2 jokes?", "")


@pytest.mark.parametrize("assignment", ["A1", "ASSIGNMENT_ID_NOT_AVAILABLE"])
def test_definitions_stay_at_hand_and_stay_text(visit, assignment):
    frame, _, _ = visit(cards(Choice(MOODS, "mood", "How?"), Choice(many(200), "topic", "What?")), assignment)
    frame.evaluate("scrollTo(0, document.body.scrollHeight)")
    assert frame.evaluate("document.getElementById('codebook').getBoundingClientRect().top") == 0
    frame.click("#codebook summary")
    frame.wait_for_selector("#codebook dt")
    assert all(text in frame.inner_text("#codebook") for text in (MOODS[1].label, MOODS[1].definition, "<i>place</i>"))
    assert frame.evaluate("document.documentElement.scrollWidth <= innerWidth")


@pytest.mark.parametrize("width", [360, 1280])
def test_the_page_is_accessible(chromium, width):
    page = chromium.new_page(viewport={"width": width, "height": 800})
    choices = Choice(many(77), "topic", "What?"), Choice(MOODS, "mood", "How?")
    page.set_content(Pages("Title", "Read this.").html(cards(*choices, fields="ab")))
    page.wait_for_selector("#codebook dt", state="attached")
    page.click(".note summary")
    page.fill("[role=combobox]", "topic")
    results = Axe().run(page)
    page.close()
    assert not results.violations_count, results.generate_report()


@pytest.mark.parametrize("codes", [YES_NO, many(12)])
def test_an_own_template_must_offer_the_classes(tmp_path, codes):
    own, items = tmp_path / "tuple.html", cards(Choice(codes))
    own.write_text('{% from "parts.html" import yes_no %}{{ card.text }}{{ yes_no(field) }}')
    with pytest.raises(InputError, match=r"tuple\.html: the page offers no way to answer"):
        Pages("Title", "", {"tuple": own}).html(items)
    own.write_text('{% from "codebook.html" import choose %}Mine: {{ card.text }}{{ choose(field, card) }}')
    assert "Mine: Text a" in Pages("Title", "", {"tuple": own}).html(items)
