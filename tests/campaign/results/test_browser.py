"""The report and the forecast in Chromium: on a desktop, on a small phone and in print."""

import csv

import pytest
from axe_playwright_python.sync_playwright import Axe

from orchestrator import Campaign
from orchestrator.campaign.preparation import plan
from tests.chromium import chromium  # noqa: F401

LONG_URL = "https://example.org/" + "x" * 400
A4 = 718  # pixels, between the margins
OUTSIDE = """() => [...document.querySelectorAll('main *')]
    .filter(each => each.checkVisibility() && each.getBoundingClientRect().right > document.body.clientWidth + 1)
    .map(each => each.outerHTML.slice(0, 80))"""


def look_at(browser, path):
    page = browser.new_page()
    page.goto(path.resolve().as_uri())
    for width, media in ((1280, "screen"), (A4, "print"), (360, "screen")):
        page.set_viewport_size({"width": width, "height": 800})
        page.emulate_media(media=media)
        assert not page.evaluate(OUTSIDE), (width, media)
        if media == "print":
            assert not page.locator("tr:not(:visible)").count()
    results = Axe().run(page)
    assert not results.violations_count, results.generate_report()
    page.close()


@pytest.mark.parametrize("name", ["match", "codebook", "gather"])
def test_a_report_fits_and_is_accessible(chromium, edit, name):  # noqa: F811
    edit(f"{name}.toml", 'instructions = """', f'instructions = """{LONG_URL} ')
    edit(f"{name}.toml", "max_rounds = 8" if name == "codebook" else "seed = 1", "max_rounds = 3")
    campaign = Campaign(f"{name}.toml")
    campaign.run()
    look_at(chromium, campaign.report())


def test_a_long_url_in_an_entry_stays_on_the_page(chromium, folder):  # noqa: F811
    with (folder / "have.csv").open("w", newline="") as file:
        csv.writer(file).writerows([("name", "url"), ("Ely Pantry", LONG_URL), ("y" * 70, "https://example.org")])
    (folder / "c.toml").write_text('budget = "9"\n[gather]\nentity = "pantry"\nfields = ["url"]\nknown = "have.csv"')
    page = Campaign("c.toml").report()
    assert LONG_URL in page.read_text(encoding="utf-8")
    look_at(chromium, page)


def test_a_forecast_fits_and_is_accessible(chromium, edit, folder, monkeypatch):  # noqa: F811
    monkeypatch.setattr(plan, "MOST_REHEARSALS", 2)
    edit("match.toml", "seed = 1", "seed = 1\nmax_rounds = 2")
    Campaign("match.toml").plan("plan.html")
    look_at(chromium, folder / "plan.html")
