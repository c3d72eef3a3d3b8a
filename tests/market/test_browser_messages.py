"""What the site tells workers, in Chromium on a small phone. Each page is also put through axe-core."""

# ruff: noqa: F811

import pytest
from axe_playwright_python.sync_playwright import Axe

from orchestrator.hits.cards import FactCard, PairCard, TextCard
from orchestrator.hits.pages import Pages
from orchestrator.hits.screening import screening_test
from orchestrator.market.office import Office
from tests.chromium import chromium  # noqa: F401
from tests.market.browsing import start, task_of, visit  # noqa: F401
from tests.market.harness import requirement

PHONE = {"width": 320, "height": 640}
QUESTION = Pages("Animals", "").xml([("qa", TextCard("An animal?", "otter"))])
PAIR = PairCard("The same product?", [("name", "Acme kettle", "Acme KT-200 kettle"), ("price", "20", "21")])
TEST, KEY = screening_test("Colour does not matter.", [("qa", PAIR, 1), ("qb", TextCard("An animal?", "oak"), 0)])


@pytest.fixture
def office(place, tmp_path):
    with Office(tmp_path / "market") as office:
        office.market.store.clock = place.market.core.store.clock
        office.set_address(place.url)
        yield office


@pytest.fixture
def ann(place, visit):
    return lambda: visit(place.market.invite("AANN"), viewport=PHONE)


def shows(page, text):
    """The text appears, on a page that fits the screen and in which axe-core finds no fault."""
    page.get_by_text(text).first.wait_for()
    page.wait_for_load_state()
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
    assert page.evaluate("[...document.querySelectorAll('.card')].every(card => card.scrollWidth <= card.clientWidth)")
    found = Axe().run(page, options={"iframes": False, "resultTypes": ["violations"]})
    assert not found.violations_count, found.generate_report()


def press(page, name):
    page.get_by_role("button", name=name).click()


def answer(page, choice):
    task_of(page).locator("[type=radio]").nth(choice).check()
    press(task_of(page), "Submit")


def test_a_waiting_page_follows_the_project_by_itself(place, ann):
    place.call("SetProjectStatus", Name="birds", Status="Active")
    page = ann()
    page.clock.install()
    page.reload()
    shows(page, "More is coming")
    for status, words in (("Paused", "is paused"), ("Closing", "Nothing more for you"), ("Finished", "is finished")):
        place.call("SetProjectStatus", Name="birds", Status=status)
        page.clock.fast_forward(5000)
        shows(page, words)
    assert "Leave this page open" not in page.content()
    place.hit()
    page.clock.fast_forward(5000)
    shows(page, "HITs for you")


@pytest.mark.parametrize(
    ("second", "verdict", "listed"), [("No", "You passed", "passed (100)"), ("Yes", "You did not pass", "failed (50)")]
)
def test_a_test_gives_its_terms_first_survives_a_reload_and_ends_in_a_verdict(
    place, office, ann, second, verdict, listed
):
    kind = place.qualification(Test=TEST, AnswerKey=KEY, TestDurationInSeconds=1800)
    place.hit(**requirement(kind, "GreaterThanOrEqualTo", 80))
    page = ann()
    shows(page, "The test is unpaid, and you have 30 min for it. The pass mark is 80%. It is marked once")
    press(page, "Take the test")
    shows(page, "Record B")
    assert page.get_by_text("price: 21", exact=True).is_visible()
    page.get_by_label("Yes").first.check()
    page.reload()
    assert page.get_by_label("Yes").first.is_checked()
    page.get_by_label(second, exact=True).last.check()
    press(page, "Submit the test")
    shows(page, verdict)
    assert office.roster().rows[0][-1] == listed
    page.goto(place.url)
    shows(page, "Start" if second == "No" else "You did not pass the test for these HITs. Your score is 50%.")


def test_a_test_that_ran_out_of_time_can_be_taken_again(place, office, ann):
    place.hit(**requirement(place.qualification(Test=TEST, AnswerKey=KEY, TestDurationInSeconds=60), "Exists"))
    page = ann()
    page.clock.install()
    press(page, "Take the test")
    shows(page, "Record B")
    page.clock.fast_forward(61_000)
    place.market.advance(61)
    assert office.roster().rows[0][-1] == "timed out"
    page.get_by_role("link", name="Start it again").click()
    press(page, "Take the test")
    shows(page, "Record B")


def test_a_second_tab_says_that_its_answers_were_not_saved(place, ann):
    hit, page = place.hit(Question=QUESTION), ann()
    start(page)
    other = page.context.new_page()
    other.goto(page.url)
    answer(page, 0)
    shows(page, "All done for now")
    answer(other, 1)
    shows(other, "these were not saved")
    assert place.answers(hit) == [{"qa": "1", "qa_note": ""}]


def test_a_submit_during_a_network_cut_keeps_the_answers(place, ann):
    hit, page = place.hit(Question=QUESTION), ann()
    start(page)
    page.context.set_offline(True)
    answer(page, 1)
    shows(page, "have not been sent")
    page.context.set_offline(False)
    press(task_of(page), "Submit")
    page.get_by_text("All done for now").wait_for()
    assert place.answers(hit) == [{"qa": "0", "qa_note": ""}]
    page.get_by_role("link", name="Earnings", exact=True).click()
    shows(page, "Your HITs")


def test_a_form_takes_no_answer_after_time_is_up(place, ann):
    place.hit(Question=QUESTION)
    page = ann()
    page.clock.install()
    start(page)
    radio = task_of(page).locator("[type=radio]").first
    page.clock.fast_forward(601_000)
    shows(page, "can no longer be submitted")
    box = radio.bounding_box()
    page.mouse.click(box["x"] + 2, box["y"] + 2)
    page.keyboard.press("y")
    assert not radio.is_checked()


def test_agreeing_to_an_old_text_is_no_consent_to_a_new_one(office, ann):
    office.set_consent("We record answers.")
    page = ann()
    office.set_consent("We record times too.")
    press(page, "I agree")
    shows(page, "This text changed")
    assert page.get_by_text("We record times too.").is_visible() and not office.roster().rows[0][4]
    press(page, "I agree")
    shows(page, "No HITs for you")
    assert office.roster().rows[0][4]


def test_somebody_from_the_open_link_keeps_one_account_and_finds_the_way_back(place, office, visit):
    def join(name):
        page.get_by_role("textbox").fill(name)
        page.keyboard.press("Enter")

    page = visit(office.open_link(), viewport=PHONE)
    join(" ")
    shows(page, "Please give a name")
    join("Zoë")
    shows(page, "Welcome, Zoë")
    press(page, "Sign out")
    shows(page, "Save your link before you sign out")
    link = page.locator("code").inner_text()
    press(page, "Saved: sign out")
    shows(page, "open the personal link")
    page.goto(office.open_link())
    join("zoë")
    shows(page, "already joined under this name")
    page.goto(link)
    shows(page, "Zoë")
    assert len(office.roster().rows) == 1


def test_somebody_whose_link_is_revoked_is_told_so(place, office, ann):
    place.hit(Question=QUESTION)
    page = ann()
    start(page)
    office.revoke(["AANN"])
    answer(page, 0)
    shows(page, "withdrawn or replaced your link")
    page.reload()
    shows(page, "withdrawn or replaced your link")


def test_hits_that_look_alike_share_a_card_and_start_opens_no_other(place, ann):
    holder = place.worker()
    for reward in ("0.10", "0.20", "0.30"):
        holder.hold(place.hit(Reward=reward))
    for reward in ("0.40", "0.50"):
        place.hit(Reward=reward, ExpectedSeconds=120)
    page = ann()
    shows(page, "2 available")
    assert page.locator("article:has(button)").inner_text().count("min") == 1
    press(page, "Start")
    shows(page, "You already hold 3 HITs")


@pytest.mark.parametrize("path", ["/leave", "/nowhere", "/work/gone", "/consent"])
def test_every_error_page_has_a_way_back(place, ann, path):
    page = ann()
    page.goto(place.url + path)
    page.get_by_role("link", name="HITs").last.click()
    shows(page, "No HITs for you")


def test_a_source_that_needs_storage_works_in_its_own_tab(place, ann):
    check = FactCard("Does the source show it?", [("name", "Otter")], "https://example.org/otter")
    place.hit(Question=Pages("Animals", "").xml([("qa", check)]))
    page, source = ann(), "<body><script>localStorage.seen = 1; document.write('Otter', opener ?? '')</script>"
    page.context.route(check.link, lambda route: route.fulfill(body=source, content_type="text/html"))
    start(page)
    with page.context.expect_page() as opened:
        task_of(page).get_by_role("link", name=check.link).click()
    opened.value.wait_for_url(check.link)
    assert opened.value.inner_text("body") == "Otter"
