"""The pages in Chromium, inside a sandboxed frame, as a marketplace serves them."""

from html import escape
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from queue import Queue
from threading import Thread
from urllib.parse import parse_qsl, urlencode

import pytest

from orchestrator.hits import forms
from orchestrator.hits.cards import Blank, ListCard, PairCard, RuleCard, TextCard
from orchestrator.hits.pages import Pages
from tests.chromium import chromium  # noqa: F401

PAIR = PairCard("Same?", [("name", "Acme kettle " + "x" * 200, "غلاية </script> 😀")])
CHECKS = [("a", RuleCard("Always?", [PAIR])), ("b", PAIR), ("c", TextCard("True?", "AT&T", [(0, 2)]))]
LIST = [("d", ListCard("town", 2, [("country", "France")], ["Paris"], [Blank("région / zone", ["Nord"])]))]


class Site(BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(200)
        self.send_header("Content-Type", "text/html")
        self.end_headers()
        self.wfile.write(self.server.pages.get(self.path.partition("?")[0], "").encode())

    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"])).decode()
        self.server.posts.put((self.path, dict(parse_qsl(body, keep_blank_values=True))))
        self.do_GET()

    def log_message(self, *_):
        pass


@pytest.fixture
def visit(chromium):  # noqa: F811
    """Opens a HIT at phone width. Gives its frame, the keyboard, and the queue of what is posted."""
    server = ThreadingHTTPServer(("127.0.0.1", 0), Site)
    server.posts, errors, url = Queue(), [], f"http://127.0.0.1:{server.server_port}"
    Thread(target=server.serve_forever, args=(0.01,)).start()
    page = chromium.new_page(viewport={"width": 360, "height": 700})
    page.on("pageerror", lambda error: errors.append(error))

    def visit(items, assignment="A1"):
        query = escape(urlencode({"assignmentId": assignment, "hitId": "H1", "turkSubmitTo": f"{url}/"}))
        frame = f'<iframe sandbox="allow-scripts allow-forms" src="/hit?{query}" width=340 height=650>'
        server.pages = {"/": frame, "/hit": Pages("Title", "Read this.").html(items)}
        page.goto(url)
        page.frames[1].click("h1")
        return page.frames[1], page.keyboard, server.posts

    yield visit
    page.close()
    server.shutdown()
    server.server_close()
    assert not errors


def test_a_hit_can_be_done_by_keyboard_alone(visit):
    _, keyboard, posts = visit(CHECKS)
    for key in ("y", "y", "k", "n", "y", "Enter"):
        keyboard.press(key)
    assert posts.get(timeout=20) == ("/mturk/externalSubmit", {"assignmentId": "A1", "a": "1", "b": "0", "c": "1"})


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


def test_a_short_list_needs_a_reason_and_may_not_repeat_the_exclude_list(visit):
    frame, keyboard, posts = visit(LIST)
    name = f"[name={forms.cell_name('d', 0, 'name')}]"
    frame.fill(name, " paris")
    assert frame.inner_text("#progress") == "We already have this one."
    frame.fill(name, "Lyon 😀")
    keyboard.press("Enter")
    keyboard.type("Rhône & any")
    frame.click("button")
    assert frame.locator(".missing").count() == 1
    frame.click("text=There are no more")
    frame.click("button")
    assert forms.read("enumerate", "d", posts.get(timeout=20)[1]) == {
        "entities": [{"name": "Lyon 😀", "région / zone": "Rhône & any"}],
        "no_more": True,
    }
