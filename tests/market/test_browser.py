"""The pages in Chromium."""

# ruff: noqa: F811

import csv
import os
import re
import subprocess
import sys
from decimal import Decimal
from pathlib import Path

import pytest

from orchestrator import Campaign
from orchestrator.hits.cards import Choice, Code, ListCard, TextCard
from orchestrator.hits.pages import Pages
from orchestrator.market.office import Office
from testbed.market_load import html_question, served
from tests.chromium import chromium  # noqa: F401
from tests.market.browsing import start, task_of, visit  # noqa: F401

AWKWARD = """AT&T <b> "q" ]]> </script> {{ x }} 😀 東京 مرحبا"""
PAGES = Pages("Animals", "")


def test_preview_accept_reload_and_submit_with_awkward_text(place, visit):
    hit = place.hit(Question=PAGES.xml([("qa", TextCard("An animal?", AWKWARD)), ("qb", ListCard("otter", 1))]))
    page = visit(place.market.invite("AANN"), viewport={"width": 360, "height": 640})
    task = task_of(page)
    page.get_by_role("link", name="Preview").click()
    task.get_by_text("This is a preview").wait_for()
    assert task.locator("blockquote").inner_text() == AWKWARD
    assert task.get_by_label("Yes").is_disabled()

    page.get_by_role("button", name="Accept").click()
    task.get_by_text("0 of 2").wait_for()
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    task.get_by_label("Yes").check()
    task.get_by_role("textbox").fill(AWKWARD)
    page.wait_for_function("() => Object.values(localStorage).join().includes('東京')")
    page.reload()
    task.get_by_text("2 of 2").wait_for()
    task.get_by_role("button", name="Submit").dblclick()
    page.get_by_text("All done for now").wait_for()
    assert [list(form.values()) for form in place.answers(hit)] == [["1", "", AWKWARD]]


def test_a_class_and_its_note_outlast_a_reload(place, visit):
    codes = [*(Code(f"animal {at}", "A creature") for at in range(199)), Code(AWKWARD)]
    hit = place.hit(Question=PAGES.xml([("qa", TextCard("Which?", "otter", choices=[Choice(codes)]))]))
    page = visit(place.market.invite("AANN"))
    start(page)
    task = task_of(page)
    task.get_by_text("Add a note").click()
    task.get_by_label("Note").fill("Hard")
    task.get_by_role("combobox").press_sequentially("at&t\n")
    page.wait_for_function("() => Object.values(localStorage).join().includes('東京')")
    page.reload()
    task.get_by_text("1 of 1").wait_for()
    assert task.get_by_label("Note").is_visible()
    task.get_by_role("button", name="Submit").click()
    page.get_by_text("All done for now").wait_for()
    assert place.answers(hit) == [{"qa": AWKWARD, "qa_note": "Hard"}]


def test_after_a_reload_a_key_answers_the_first_open_question(place, visit):
    place.hit(Question=PAGES.xml([(f"q{name}", TextCard("An animal?", name)) for name in ("otter", "oak")]))
    page = visit(place.market.invite("AANN"))
    start(page)
    task_of(page).get_by_label("Yes").first.check()
    page.wait_for_function("() => Object.values(localStorage).join().includes('true')")
    page.reload()
    task_of(page).get_by_text("1 of 2").wait_for()
    page.frames[1].wait_for_function("() => document.hasFocus()")
    page.keyboard.press("n")
    task_of(page).get_by_text("2 of 2").wait_for()
    assert task_of(page).locator("label:has(:checked)").all_inner_texts() == ["Yes", "No"]


def test_the_keyboard_alone_goes_from_one_hit_to_the_next(place, visit):
    hits = [place.hit(Question=PAGES.xml([("qa", TextCard("An animal?", name))])) for name in ("otter", "oak")]
    page = visit(place.market.invite("AANN"))
    start(page)
    for name, key in (("otter", "y"), ("oak", "n")):
        task_of(page).get_by_text(name).wait_for()
        page.wait_for_load_state()
        page.frames[1].wait_for_function("() => document.hasFocus()")
        page.keyboard.press(key)
        task_of(page).get_by_text("1 of 1").wait_for()
        page.keyboard.press("Enter")
    page.get_by_text("All done for now").wait_for()
    assert [place.answers(hit) for hit in hits] == [[{"qa": "1", "qa_note": ""}], [{"qa": "0", "qa_note": ""}]]


def test_a_task_reaches_neither_the_cookie_nor_the_site(place, visit):
    hit = place.hit(Question=html_question("<p>Task</p>"))
    page = visit(place.market.invite("AANN"))
    page.goto(f"{place.url}/hit/{hit}")
    task_of(page).get_by_text("Task").wait_for()
    probe = """async () => (await Promise.allSettled([
        async () => document.cookie, async () => localStorage.length, async () => parent.document.cookie,
        async () => (await fetch("/earnings", {credentials: "include"})).text(),
    ].map(attempt => attempt()))).map(result => result.status)"""
    assert page.frames[1].evaluate(probe) == ["rejected"] * 4
    page.goto(page.frames[1].url)  # and no more when it is opened by itself
    assert page.evaluate(probe) == ["rejected"] * 4


CONFIG = Path(__file__).parents[2] / "config"
RESULTS = {"match": "matches.csv", "label": "labels.csv", "gather": "entities.csv"}
TYPED = "Château 東京 😀"

# Says yes to all but every third question, and fills in the first row of a list. Gives what it said.
ANSWER_ALL = """(form, name) => [...form.querySelectorAll(".question")].map((question, number) => {
    const cells = question.querySelectorAll(".entities li:first-child input");
    cells.forEach((cell, column) => { cell.value = column ? cell.list?.options[0].value ?? "" : name; });
    const choice = question.querySelectorAll("[type=radio]")[cells.length || number % 3 == 2 ? 1 : 0];
    choice.click();
    return cells.length ? "list" : choice.value;
})"""


def write_campaign(folder, job, url):
    """The example campaign, made short and pointed at the market."""
    example = (CONFIG / f"{job}.toml").read_text(encoding="utf-8").replace('"data/', f'"{CONFIG.as_posix()}/data/')
    short = re.sub(r"(?m)^budget = .*", 'budget = "2.50"\nmax_rounds = 2\nenv_file = "market/keys.env"', example)
    file = folder / "campaign.toml"
    file.write_text(f'{short}\n[marketplace]\nkind = "self-hosted"\nurl = "{url}"\n', encoding="utf-8")
    return file


def do_a_hit(page, name):
    """The answers given, if there was a HIT. They stop after it, so that everybody gets a turn."""
    page.get_by_role("link", name="HITs").click()
    page.locator("article, [data-refresh]").first.wait_for()
    if not page.locator("article").count():
        return []
    start(page)
    page.get_by_label("Stop after this one").check()
    answers = task_of(page).locator("form").evaluate(ANSWER_ALL, name)
    task_of(page).get_by_role("button", name="Submit").click()
    page.get_by_role("button", name="Next HIT").wait_for()
    return answers


def read(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


@pytest.mark.parametrize("job", RESULTS)
def test_invited_workers_finish_a_campaign_while_tick_runs_in_another_process(tmp_path, visit, job):
    given = []
    with served(tmp_path / "market") as server:
        file = write_campaign(tmp_path, job, server.url)
        people, campaign = [visit(link) for link in server.links(3)], Campaign(file)
        tick = [sys.executable, "-m", "orchestrator", "tick", file]
        for number in range(12):
            subprocess.run(tick + ["--live"] * (not number), env=os.environ | {"LANG": "C"}, check=True)
            if (status := campaign.status()).state == "finished":
                break
            people.append(people.pop(0))
            while answers := [each for page in people for each in do_a_hit(page, f"{TYPED} {len(given)}")]:
                given += answers
        assert (status.state, campaign.audit()) == ("finished", [])

    campaign.export(tmp_path / "out")
    paid = read(tmp_path / "out/answers.csv")
    assert sorted("list" if TYPED in row["answer"] else row["answer"] for row in paid) == sorted(given)
    assert len({row["worker"] for row in paid}) > 1
    assert (tmp_path / "out" / RESULTS[job]).exists()
    with Office(tmp_path / "market") as office:
        assert Decimal(0) < sum(row[2] for row in office.payroll().rows) == status.spent <= status.budget
