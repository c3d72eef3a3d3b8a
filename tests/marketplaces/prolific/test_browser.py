"""A participant's way in a real browser, from Prolific's link to the completion code."""

from orchestrator.marketplaces.prolific.recruiting.drafting import GENERAL_CONSENT, NO_AI
from orchestrator.marketplaces.prolific.stand_in.api import PARTICIPANT_COOKIE
from orchestrator.marketplaces.prolific.stand_in.participants import study_link
from tests.chromium import chromium  # noqa: F401

FIRST, SECOND = "We keep <b>your</b> answers.", "We keep and publish your answers.\n\nAsk Dr Müller & co."


def consents(w):
    with w.market.core.transaction():
        return [row["consent"] for row in w.market.core.store.rows("SELECT consent FROM visits")]


def test_from_consent_to_the_completion_redirect(world, chromium):  # noqa: F811
    w = world(marketplace={"consent": FIRST, "content_warning": "sensitive"})
    w.tick()
    submission = w.join().submission
    with chromium.new_context(viewport={"width": 360, "height": 640}) as context:
        context.add_cookies([{"name": PARTICIPANT_COOKIE, "value": submission.participant, "url": w.api_url}])
        page = context.new_page()
        page.set_default_timeout(90_000)
        page.goto(study_link(submission))
        assert page.locator(".text").inner_text() == f"{FIRST}\n\nThis study has sensitive content.\n\n{NO_AI}"
        assert page.locator("iframe").count() == 0

        w.amend(marketplace={"consent": SECOND})
        w.tick()
        page.get_by_role("button", name="I agree").click()
        page.get_by_text("This text changed").wait_for()
        assert consents(w) == [None]
        seen = page.locator(".text").inner_text()
        page.get_by_role("button", name="I agree").click()

        task = page.frame_locator("iframe")
        task.locator("#progress").wait_for()
        assert seen.startswith(SECOND)
        assert consents(w) == [seen]
        for button in task.locator("input[type=radio][value='1']").all():
            button.check(force=True)
        task.get_by_role("button", name="Submit").click()
        page.get_by_text("Submission received").wait_for()
        assert page.url == f"{w.api_url}/submissions/complete?cc={w.study.fields['completion_codes'][0]['code']}"
    w.tick()
    assert (submission.status, len(w.sheet("answers.csv"))) == ("APPROVED", 6)


def test_with_no_text_of_the_owners_every_visit_agrees_to_the_general_one(world):
    w = world()
    w.tick()
    for _ in range(2):
        w.arrive("regular").finish()
    assert consents(w) == [f"{GENERAL_CONSENT}\n\n{NO_AI}"] * 2
