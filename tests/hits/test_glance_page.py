"""Rating places in Chromium."""

from orchestrator.hits import forms
from orchestrator.hits.cards import GlanceCard
from orchestrator.questions import CANT_TELL

PLACES = [[("country", "France")], [("country", "USA"), ("region", "<i>Ohio</i>")]]


def test_every_place_needs_a_band_or_no_idea(visit):
    frame, keyboard, posts = visit([("d", GlanceCard("town", PLACES, ["None", "1 to 4"]))])
    keyboard.press("y")
    assert frame.locator(":checked").count() == 0
    frame.get_by_role("radiogroup", name="France").get_by_text("1 to 4").click()
    frame.click("button")
    assert frame.locator(".missing").count() == 1 and posts.empty()
    frame.get_by_role("radiogroup", name="<i>Ohio</i> region, in USA").get_by_text("No idea").click()
    frame.click("button")
    assert forms.read("glance", "d", posts.get(timeout=20)[1], ["1", "2"]) == {"1": "1 to 4", "2": CANT_TELL}
