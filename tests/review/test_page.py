import re
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from queue import Queue
from threading import Event

import httpx

from orchestrator.jobs.label.job import LabelJob
from orchestrator.review.page import serve
from orchestrator.review.queues import Queues
from tests.chromium import chromium  # noqa: F401
from tests.review.conftest import IDS, labels


@contextmanager
def served(campaign, first="sample"):
    addresses, stop = Queue(), Event()

    def run():
        with campaign.review() as review:
            serve(review, "pets", "Go by the text.", first, addresses.put, stop)

    with ThreadPoolExecutor(1) as pool:
        done = pool.submit(run)
        try:
            yield addresses.get(timeout=60)
        finally:
            stop.set()
            done.result()


def shown(page):
    return IDS[int(re.match(r"<b>Note</b> (\d+)", page.inner_text("blockquote"))[1])]


def saved(page, count):
    page.get_by_text(re.compile(f"^{count} labelled and saved")).wait_for()


def test_keys_label_skip_undo_and_correct_while_a_refit_hangs(campaign, chromium, monkeypatch):  # noqa: F811
    refit_ends = Event()
    monkeypatch.setattr("orchestrator.review.queues.advice", lambda *_: refit_ends.wait(60) and "")
    with served(campaign) as address, chromium.new_page() as page:
        page.goto(address)
        seen = []
        for key in "ynsy":
            seen.append(shown(page))
            page.keyboard.press(key)
        saved(page, 3)
        assert labels(campaign) == {seen[0]: 1, seen[1]: 0, seen[3]: 1}
        page.keyboard.press("u")
        assert shown(page) == seen[3]
        saved(page, 2)
        page.get_by_text("Look up a row").click()
        page.get_by_label("id").fill("nobody")
        page.keyboard.press("Enter")
        page.get_by_text("'nobody' is no id").wait_for()
        page.get_by_label("id").fill(seen[0])
        page.keyboard.press("Enter")
        page.get_by_role("button", name="Yes", pressed=True).wait_for()
        page.keyboard.press("n")
        assert shown(page) == seen[3]
        page.keyboard.press("n")
        saved(page, 3)
        refit_ends.set()
        for _ in range(12):
            shown(page)
            page.keyboard.press("n")
        page.get_by_role("cell", name="accuracy").wait_for()
    assert labels(campaign).items() >= {seen[0]: 0, seen[1]: 0, seen[3]: 0}.items()
    assert seen[2] not in labels(campaign)


def test_a_label_that_was_not_saved_comes_back_and_many_classes_are_typed(campaign, chromium, monkeypatch):  # noqa: F811
    monkeypatch.setattr(LabelJob, "choices", lambda *_: {f"class {at}": at % 2 for at in range(200)})
    with chromium.new_page() as page:
        with served(campaign) as address:
            page.goto(address)
            first = shown(page)
            page.keyboard.type("s 199\n")
            saved(page, 1)
        second = shown(page)
        page.keyboard.type("class 1\n")
        page.get_by_text("That was not saved").wait_for()
        assert shown(page) == second
    assert labels(campaign) == {first: 1}


def test_only_the_page_itself_is_answered(campaign):
    with served(campaign) as address, httpx.Client(trust_env=False) as client:
        origin, body = address.rsplit("/", 2)[0], {"queue": "sample"}
        assert origin.startswith("http://127.0.0.1:")
        assert client.get(address).status_code == 200
        assert client.get(f"{origin}/").status_code == client.get(f"{origin}/guess/").status_code == 404
        assert client.get(address, headers={"Host": "example.org"}).status_code == 404
        for headers, status in (({}, 403), ({"Origin": "http://example.org"}, 403), ({"Origin": origin}, 200)):
            assert client.post(f"{address}state", json=body, headers=headers).status_code == status
        assert client.post(f"{address}label", json=body, headers={"Origin": origin}).status_code == 400


def test_the_mixed_queue_keeps_a_third_for_the_sample_to_the_last_item(campaign):
    with campaign.review() as review:
        queues, exhausted, items = Queues(review), False, []
        while items or not exhausted:
            for question in items:
                queues.label(question, 0)
            queues.refill()
            items, exhausted = queues.upcoming("mixed", log := queues.log())
            if len(log.final) == 48:
                assert sum(each.question in log.final for each in log.sample) == 16
    assert len(labels(campaign)) == len(IDS)
