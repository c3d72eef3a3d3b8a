"""Yes/no cards in Chromium: the keyboard, rules, writing direction and long records."""

import pytest
from axe_playwright_python.sync_playwright import Axe

from orchestrator.hits.cards import Blank, FactCard, ListCard, PairCard, RuleCard, TextCard
from orchestrator.questions import Question
from tests.jobs.label import corpus
from tests.jobs.match import shop

PAIR = PairCard("Same?", [("name", "Acme kettle " + "x" * 200, "غلاية </script> 😀")])
CHECKS = [("a", RuleCard("Always?", [PAIR])), ("b", PAIR), ("c", TextCard("True?", "AT&T", [(0, 2)]))]
LIST = [("d", ListCard("town", 2, [("country", "France")], ["Paris"], [Blank("région / zone", ["Nord"])]))]


def test_a_hit_can_be_done_by_keyboard_alone(visit):
    _, keyboard, posts = visit(CHECKS)
    for key in ("y", "y", "k", "n", "y", "Enter"):
        keyboard.press(key)
    posted = {"assignmentId": "A1", "a": "1", "b": "0", "c": "1", "c_note": ""}
    assert posts.get(timeout=20) == ("/mturk/externalSubmit", posted)


def test_nothing_is_submitted_with_a_question_unanswered(visit):
    frame, keyboard, posts = visit(CHECKS)
    keyboard.press("y")
    frame.click("button")
    assert frame.locator(".missing").count() == 2
    assert posts.empty()


def test_a_preview_shows_the_questions_and_takes_no_answers(visit):
    frame, keyboard, _ = visit(CHECKS + LIST, "ASSIGNMENT_ID_NOT_AVAILABLE")
    keyboard.press("y")
    assert "غلاية </script> 😀" in frame.inner_text("form")
    assert "Accept the HIT" in frame.inner_text("footer")
    assert frame.locator("input:enabled, button:enabled, input:checked").count() == 0
    assert frame.evaluate("document.documentElement.scrollWidth <= innerWidth")


SHORT = [(field, FactCard("True?", [])) for field in "abc"]  # all in sight at once
FILLER = "The same long description. " * 40
LONG = PairCard("Same?", [("about", f"{FILLER}It is red. {FILLER}The end.", f"{FILLER}It is blue. {FILLER}The end.")])


def chosen(frame):
    return frame.eval_on_selector_all(":checked", "all => all.map(each => each.name + each.value).join(' ')")


def test_a_key_after_a_click_answers_the_next_question(visit):
    frame, keyboard, _ = visit(SHORT)
    frame.click("[name=a][value='1']")
    keyboard.press("n")
    assert chosen(frame) == "a1 b0"
    frame.click("legend >> nth=0")
    keyboard.press("n")
    assert chosen(frame) == "a1 b0 c0"


def test_a_key_spares_the_answers_that_come_back_after_a_reload(visit):
    frame, keyboard, _ = visit(SHORT)
    frame.evaluate("document.querySelector('[name=a]').checked = true")  # as a browser restores them, with no event
    keyboard.press("n")
    assert chosen(frame) == "a1 b0"


def test_a_finished_hit_changes_only_when_the_worker_goes_back(visit):
    frame, keyboard, _ = visit(SHORT)
    keyboard.type("yyyn")
    assert chosen(frame) == "a1 b1 c1"
    keyboard.type("kknn")
    assert chosen(frame) == "a1 b0 c1"
    keyboard.press("Shift+Tab")
    keyboard.press("n")
    assert chosen(frame) == "a1 b0 c0"


def rule_card(job, rule, label):
    return job.card(Question("rule", rule, 10, {"rule": rule, "label": label}))


def test_on_a_matching_rule_the_buttons_and_keys_mean_what_they_do_on_a_pair(visit, tmp_path):
    card = rule_card(shop.load(tmp_path), "magenta vs yellow", 0)
    frame, keyboard, _ = visit([("a", card), ("b", card)])
    assert "says “magenta” and the other says “yellow”" in frame.inner_text("legend")
    assert {word.lower() for word in frame.locator(".example mark").all_inner_texts()} == {"magenta", "yellow"}
    keyboard.type("yn")
    assert chosen(frame) == "a0 b1"
    assert frame.locator("label:has(:checked)").all_inner_texts() == [
        "The two are often the same thing",
        "The two are nearly always different things",
    ]


@pytest.mark.parametrize(
    ("rule", "label", "quoted", "marked", "button"),
    [
        ("trained by", 0, "“trained by” near X or Y", "trained by", "The answer is nearly always No"),
        (
            r"/{subject}\s+(is )?trained by {object}/",
            1,
            "“X is trained by Y”",
            "is trained by",
            "The answer is nearly always Yes",
        ),
    ],
)
def test_a_labelling_rule_marks_its_words_and_names(visit, tmp_path, rule, label, quoted, marked, button):
    rules = corpus.write(tmp_path / "rules.csv", "rule,label", [(rule, label)])
    rows = [("a", "Today Ann Lee is trained by Bo, we hear.", "Ann Lee", "Bo")]
    frame, _, _ = visit([("a", rule_card(corpus.load(tmp_path, rows, rules=rules), rule, label))])
    assert quoted in frame.inner_text("legend")
    assert not set("/\\{") & set(frame.inner_text("fieldset"))
    assert [" ".join(text.split()) for text in frame.locator(".example mark").all_inner_texts()] == [
        "X Ann Lee",
        marked,
        "Y Bo",
    ]
    assert frame.inner_text("label:has([value='1'])") == button


def test_an_owners_rule_template_gets_a_prompt_to_which_yes_means_that_it_holds(visit, tmp_path):
    (tmp_path / "rule.html").write_text(
        '{% from "parts.html" import show, yes_no %}<legend>{{ card.prompt }}</legend>'
        "{% for example in card.examples %}{{ show(example) }}{% endfor %}{{ yes_no(field) }}"
    )
    card = rule_card(shop.load(tmp_path), "magenta vs yellow", 0)
    frame, keyboard, _ = visit([("a", card)], rule=tmp_path / "rule.html")
    keyboard.press("y")
    assert frame.inner_text("legend").endswith("nearly always different things. Do you agree?")
    assert chosen(frame) == "a1"


LEFT_EDGE = """(node, word) => {
    const walker = document.createTreeWalker(node, NodeFilter.SHOW_TEXT), range = new Range();
    while (!walker.nextNode().data.includes(word));
    const at = walker.currentNode.data.indexOf(word);
    range.setStart(walker.currentNode, at);
    range.setEnd(walker.currentNode, at + word.length);
    return range.getBoundingClientRect().left;
}"""


@pytest.mark.parametrize(
    ("buyer", "verb", "bought", "leftwards"),
    [("شركة النور", "bought", "Acme", False), ("אלפא", "→", "בטא", False), ("Acme", "קנתה", "Bolt", True)],
)
def test_a_name_in_another_script_does_not_turn_the_line_round(visit, tmp_path, buyer, verb, bought, leftwards):
    end = "" if leftwards else " ok"
    rows = [("a", f"{buyer} {verb} {bought}{end}", buyer, bought)]
    job = corpus.load(tmp_path, rows, question=f"{{{{ subject }}}} {verb} {{{{ object }}}}{end}?")
    frame, _, _ = visit([("a", job.card(job.problem.question(0)))])
    for line in ("legend", "blockquote"):
        edges = [frame.eval_on_selector(line, LEFT_EDGE, word) for word in (buyer, verb, bought)]
        assert edges == sorted(edges, reverse=leftwards)


def test_a_late_difference_shows_and_the_whole_record_opens(visit):
    frame, _, _ = visit([("a", LONG)])
    assert frame.locator("td mark:visible").all_inner_texts() == ["red.", "blue."]
    assert "The end." not in frame.inner_text("td")
    frame.click("text=Show the rest, which differs")
    assert "The end." in frame.inner_text("td")


def test_a_cell_keeps_its_line_breaks(visit):
    frame, _, _ = visit([("a", FactCard("Real?", [("address", "1 High St\nEly")]))])
    assert frame.inner_text("td") == "1 High St\nEly"


def test_axe_finds_no_fault_on_any_card(visit, tmp_path):
    rule = rule_card(shop.load(tmp_path), "magenta vs yellow", 0)
    frame, _, _ = visit([*CHECKS, *LIST, ("e", rule), ("f", LONG), ("g", FactCard("Real?", [("name", "Ely")]))])
    frame.fill(".entities input", "Paris")
    results = Axe().run(frame)
    assert not results.violations_count, results.generate_report()
