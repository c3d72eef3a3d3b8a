"""A field's rule is the same in Chromium as in the engine."""

from orchestrator.fields import Field
from orchestrator.hits import forms
from orchestrator.hits.cards import Blank, FactCard, ListCard

BAD_URLS = ["google it", "javascript:alert(1)", "ftp://a.org", "http://a.org@b.org", "http://10.0.0.1", "a.local/x"]
CASES = {  # what fits, and what doesn't
    Field("url", "url"): (["example.org", "HTTP://bücher.example/a?b=c#d"], [*BAD_URLS, 'a.org/"x', "a.org\\b"]),
    Field("staff", "number"): (["12", "-3.5"], ["1,200", "many", "1e3"]),
    Field("opened", "date"): (["2020-02-29", "2000-02-29", "2019-12-31"], ["1900-02-29", "2019-04-31", "3/4/19"]),
    Field("kind", "choice", ("Soup kitchen", "<b>")): (["soup  KITCHEN", "<b>"], ["soup"]),
}


def card(*fields, exclude=()):
    return [("d", ListCard("pantry", 2, [], exclude, [Blank(f.name, f.choices, rule=f) for f in fields]))]


def problem(frame, row, **cells):
    for column, text in cells.items():
        frame.fill(f"[name={forms.cell_name('d', row, column)}]", text)
    return " ".join(frame.locator(".problem").all_inner_texts())


def test_the_page_objects_to_what_the_engine_would_not_read(visit):
    frame, _, _ = visit(card(*CASES))
    problem(frame, 0, name="Pantry")
    for field, (good, bad) in CASES.items():
        for text in bad + good:
            assert bool(field.read(text)) == (text in good), text
            assert (field.wanted in problem(frame, 0, **{field.name: text})) == (text in bad), text


def test_an_identifying_field_is_required_and_tells_rows_apart(visit):
    frame, _, _ = visit(card(Field("town", identifies=True), exclude=["Pantry (Akron)"]))
    assert problem(frame, 0, name="Pantry") == "This row needs its town."
    assert problem(frame, 0, town="akron") == "We already have this one."
    assert not problem(frame, 0, town="Dayton")
    assert "already given" in problem(frame, 1, name="Pantry", town="Dayton")
    assert not problem(frame, 1, town="Toledo")


def test_a_source_opens_apart_from_the_page(visit):
    frame, _, _ = visit([("d", FactCard("Real?", [("name", "Pantry")], "https://example.org/?a=1&b='2'"))])
    link = frame.eval_on_selector("a", "a => [a.getAttribute('href'), a.target, a.rel]")
    assert link == ["https://example.org/?a=1&b='2'", "_blank", "noopener noreferrer nofollow"]
