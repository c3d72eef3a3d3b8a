"""A list in Chromium: what the page takes is what the engine keeps."""

from jinja2 import FunctionLoader

from orchestrator.engines.crowdgather import spelling
from orchestrator.engines.crowdgather.responses import NON_ANSWERS
from orchestrator.hits import forms
from orchestrator.hits.cards import Blank, ListCard
from orchestrator.hits.pages import built_in, environment

BLANKS = [Blank("région", ["Nord", "Rhône"], place=True, closed=True), Blank("address")]
TOWNS = [("d", ListCard("town", 2, [("country", "France")], ["L'Haÿ-les-Roses", "St. Malo"], BLANKS))]


def fill(frame, row, *cells):
    for column, text in zip(("name", "région", "address"), cells, strict=False):
        frame.fill(f"[name={forms.cell_name('d', row, column)}]", text)


def submitted(frame, posts):
    frame.click("button")
    return forms.read("enumerate", "d", posts.get(timeout=20)[1])


def test_a_short_list_can_be_given_by_keyboard_alone(visit):
    _, keyboard, posts = visit(TOWNS)
    for _ in range(3):  # the instructions, the reasons, the first name
        keyboard.press("Tab")
    keyboard.type("Lyon 😀\nrhone\nA & B\n\n")
    for key in ("Space", "Enter", "Enter"):
        keyboard.press(key)
    assert forms.read("enumerate", "d", posts.get(timeout=20)[1]) == {
        "entities": [{"name": "Lyon 😀", "région": "rhone", "address": "A & B"}],
        "no_more": True,
    }


def test_submitting_a_short_list_leads_to_the_reasons(visit):
    frame, _, posts = visit([("d", ListCard("town", 20, blanks=BLANKS))])
    fill(frame, 0, "Lyon")
    frame.click("button")
    assert frame.evaluate("document.activeElement.name") == forms.end_name("d")
    assert frame.eval_on_selector(".reasons", "box => box.getBoundingClientRect().bottom < innerHeight - 60")
    frame.click("text=I can't name them")
    assert not submitted(frame, posts)["no_more"]


def test_a_reason_can_be_changed_and_unticked(visit):
    frame, keyboard, _ = visit(TOWNS)
    for words, ticked in [("I can't name them", 1), ("There are no more", 1), ("There are no more", 0)]:
        frame.click(f"text={words}")
        assert frame.locator("input:checked").count() == ticked
    assert frame.inner_text("#progress") == "0 of 1 answered"
    for ticked in (1, 0):
        keyboard.press("Space")
        assert frame.locator("input:checked").count() == ticked


def test_a_full_list_sends_no_reason(visit):
    frame, _, posts = visit(TOWNS)
    frame.click("text=There are no more")
    fill(frame, 0, "Lyon")
    fill(frame, 1, "Lille")
    assert not submitted(frame, posts)["no_more"]


def test_a_row_that_the_engine_would_drop_is_pointed_out(visit):
    frame, _, posts = visit(TOWNS)
    fill(frame, 0, "Lyon", "Rhône", "1 High St")
    for cells, message in [
        (("l’hay les roses", "", ""), "We already have"),
        (("St Malo", "", ""), "We already have"),
        (("Lyon", "Rhone", "2 Low St"), "already given"),
        (("Lyon", "", "2 Low St"), "already given"),
        (("Munich", "Bavaria", ""), "not in the place"),
        (("N/A", "", ""), "no more names"),
        (("", "Nord", ""), "needs a name"),
    ]:
        fill(frame, 1, *cells)
        frame.click("button")
        assert message in frame.inner_text("li:nth-child(2) .problem")
    fill(frame, 1, "Lyon", "Nord", "")
    assert [row["région"] for row in submitted(frame, posts)["entities"]] == ["Rhône", "Nord"]


def test_the_page_compares_names_as_the_engine_does(visit):
    spellings = "St. John’s|The Beatles|the|Straße|İstanbul|Diyarbakır|Łódź|Œuf & Ærø|ΟΔΌΣ|Ёлка|がき|C++|C#|ﬁve ½|-"
    endings = "Ward 1 11|Ward 01|Cafe\u0301s|mice|geese|cities|wolves|boxes|glasses|gas|bus|big cats|😀|हिन्दी"
    names = f"{spellings}|{endings}".split("|")
    frame, _, _ = visit(TOWNS)
    script = environment(FunctionLoader(built_in)).get_template("names.js").render()
    run = f"([names, none]) => {{ {script}; return [names.map(fold), names.map(label), none.every(isNoName)] }}"
    assert frame.evaluate(run, [names, list(NON_ANSWERS)]) == [
        list(map(spelling.fold, names)),
        list(map(spelling.label, names)),
        True,
    ]


def test_a_phone_shows_the_whole_exclude_list(visit):
    frame, _, _ = visit([("d", ListCard("town", 2, exclude=[f"Town number {at}" for at in range(200)]))])
    assert frame.eval_on_selector(".exclude", "list => list.scrollHeight === list.clientHeight")
