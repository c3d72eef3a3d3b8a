"""The owner's page. It listens on loopback, at an address that holds a secret, and answers no other site."""

from collections.abc import Callable
from importlib.resources import files
from secrets import compare_digest, token_urlsafe
from threading import Event

from jinja2 import FunctionLoader
from starlette.requests import Request
from starlette.responses import HTMLResponse, JSONResponse, PlainTextResponse, Response
from starlette.types import Receive, Scope, Send

from orchestrator.errors import OrchestratorError
from orchestrator.hits.pages import built_in, environment
from orchestrator.images import embedded
from orchestrator.market.server import serving
from orchestrator.questions import AnswerLog, Json, Question
from orchestrator.reports.figures import figures
from orchestrator.review.progress import checked
from orchestrator.review.queues import Queues
from orchestrator.review.session import ReviewSession

QUEUES = {"mixed": "Both", "sample": "Checking sample", "doubtful": "Doubtful"}
WORDS = {"1": "Yes", "0": "No"}
MOST_FIGURES = 12
POLICY = (
    "default-src 'none'; script-src 'nonce-{}'; style-src 'unsafe-inline'; connect-src 'self'; img-src data:; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
)


def serve(
    review: ReviewSession, name: str, instructions: str, first: str, ready: Callable[[str], None], stop: Event
) -> None:
    """Until `stop` is set. The page opens on the queue `first`, and `ready` is given its address."""
    queues = Queues(review)
    page = ReviewPage(review, queues, name, instructions, first)
    queues.upcoming(first, queues.log())
    with serving(page) as page.origin:
        ready(f"{page.origin}/{page.secret}/")
        while not stop.is_set():
            if queues.wanted.wait(0.1):
                queues.refill()


class ReviewPage:
    """An ASGI app. It takes labels only for the questions that it has shown."""

    def __init__(self, review: ReviewSession, queues: Queues, name: str, instructions: str, first: str) -> None:
        self.secret, self.origin, self._nonce = token_urlsafe(24), "", token_urlsafe(16)
        self._job, self._queues = review.records.job, queues
        self._shown: dict[str, Question] = {}
        jinja = environment(FunctionLoader(_source))
        self._card = jinja.get_template("card.html")
        self._html = jinja.get_template("review.html").render(
            name=name,
            instructions=instructions.strip(),
            queues={queue: QUEUES[queue] for queue in (first, "sample", "doubtful")},
            id_columns=self._job.id_columns,
            nonce=self._nonce,
        )

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        try:
            response = await self._respond(Request(scope, receive))
        except OrchestratorError as error:
            response = PlainTextResponse(str(error), 422)
        except (KeyError, TypeError, ValueError):
            response = PlainTextResponse("The request was not understood. Load the page again.", 400)
        response.headers.update(
            {
                "Content-Security-Policy": POLICY.format(self._nonce),
                "Cache-Control": "no-store",
                "Referrer-Policy": "same-origin",
                "X-Content-Type-Options": "nosniff",
            }
        )
        await response(scope, receive, send)

    async def _respond(self, request: Request) -> Response:
        secret, slash, action = request.scope["path"][1:].partition("/")
        host = f"http://{request.headers.get('host')}"  # another name for our address is another site's doing
        if not (slash and compare_digest(secret.encode(), self.secret.encode()) and host == self.origin):
            return PlainTextResponse("Open the address that `orchestrator review` printed.", 404)
        if request.method == "GET" and not action:
            return HTMLResponse(self._html.encode(errors="replace"))
        if request.method != "POST" or request.headers.get("origin") != self.origin:
            return PlainTextResponse("Only the review page itself may ask that.", 403)
        body = await request.json()
        if action == "find":
            return JSONResponse(self._item(self._queues.find(body["ids"]), self._queues.log()))
        if action == "label":
            question = self._shown[body["ref"]]
            if body.get("skip"):
                self._queues.skip(question)
            else:
                self._queues.label(question, None if body["label"] is None else self._answers(question)[body["label"]])
        return JSONResponse(self._state(body["queue"]))

    def _state(self, queue: str) -> Json:
        log = self._queues.log()
        questions, exhausted = self._queues.upcoming(queue, log)
        shown = figures(self._queues.figures(log), {})[:MOST_FIGURES]
        return {
            "queue": queue,
            "items": [self._item(question, log) for question in questions],
            "exhausted": exhausted,
            "count": f"{len(log.final):,} labelled and saved, of which {checked(log):,} in the checking sample.",
            "advice": self._queues.advice,
            "figures": [
                {"title": f"{each.title} {each.value}", "interval": each.interval, "bar": each.bar} for each in shown
            ],
        }

    def _item(self, question: Question, log: AnswerLog) -> Json:
        self._shown[question.key] = question
        answers = self._answers(question)
        return {
            "ref": question.key,
            "card": embedded(self._card.render(card=self._job.card(question)), self._job.images),
            "answers": list(answers),
            "label": next((name for name, value in answers.items() if value == log.final.get(question)), None),
        }

    def _answers(self, question: Question) -> dict[str, Json]:
        choices = self._job.choices(question)
        return {word: choices[name] for name, word in WORDS.items()} if choices.keys() == WORDS.keys() else {**choices}


def _source(name: str) -> str | None:
    file = files("orchestrator.review") / "templates" / name
    return file.read_text(encoding="utf-8") if file.is_file() else built_in(name)
