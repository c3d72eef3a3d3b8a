"""The pages in Chromium, inside a sandboxed frame, as a marketplace serves them."""

from html import escape
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from queue import Queue
from threading import Thread
from urllib.parse import parse_qsl, urlencode

import pytest

from orchestrator.hits.pages import Pages
from tests.chromium import chromium  # noqa: F401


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

    def visit(items, assignment="A1", **templates):
        query = escape(urlencode({"assignmentId": assignment, "hitId": "H1", "turkSubmitTo": f"{url}/"}))
        frame = f'<iframe sandbox="allow-scripts allow-forms" src="/hit?{query}" width=340 height=650>'
        server.pages = {"/": frame, "/hit": Pages("Title", "Read this.", templates).html(items)}
        page.goto(url)
        page.frames[1].click("h1")
        return page.frames[1], page.keyboard, server.posts

    yield visit
    page.close()
    server.shutdown()
    server.server_close()
    assert not errors
