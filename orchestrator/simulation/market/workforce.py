"""A simulated crowd at work on the embedded market, through the pages that people use."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import closing
from itertools import islice

from orchestrator.hits import forms
from orchestrator.questions import Question
from orchestrator.simulation.crowd import Crowd
from orchestrator.simulation.market.browser import Browser, Layout, Page, read_layout
from orchestrator.simulation.market.embedded import EmbeddedMarket, OpenHit

MAX_REFUSED = 1000  # arrivals that one HIT may turn away before the crowd gives up on it


class Workforce:
    """`lookup` gives the question behind each field that it knows.

    HITs are done oldest first, each by its arrivals in their order, and the market's own rules turn away
    whoever has had their go. So the workforce remembers nothing, and after a kill it retraces its steps to
    the same answers.
    """

    def __init__(
        self, market: EmbeddedMarket, crowd: Crowd, lookup: Callable[[Sequence[str]], Mapping[str, Question]]
    ) -> None:
        self._market, self._crowd, self._lookup = market, crowd, lookup
        self._connection = Browser.connect(market.url)
        self._sessions: dict[str, tuple[Browser, dict[str, str]]] = {}

    def work(self) -> int:
        """Do every open HIT, all starting now, and move the clock to when the last is submitted."""
        with closing(self._connection):
            submitted = sum(map(self._fill, self._market.open_hits()))
        self._market.catch_up()
        return submitted

    def _fill(self, hit: OpenHit) -> int:
        if not (questions := self._questions(read_layout(hit.page))):
            return 0
        arrivals = islice(self._crowd.arrivals(list(questions.values())), hit.slots + MAX_REFUSED)
        done = (worker for worker in arrivals if self._attempt(worker, hit, questions))
        return len(list(islice(done, hit.unfilled)))

    def _attempt(self, worker: str, hit: OpenHit, questions: Mapping[str, Question]) -> bool:
        """Whether the worker submitted it. One who drops out, or is too slow, leaves it to the next."""
        browser, page = self._accept(worker, hit)
        if not (give_back := page.form("/return")):
            return False
        if not self._crowd.drops_out(worker, list(questions.values())):
            task = browser.open_frame(page)
            values, seconds = self._answer(worker, questions)
            with self._market.later(seconds):
                if browser.submit_task(task, values).status == 200:
                    return True
        browser.send(page, give_back)
        return False

    def _accept(self, worker: str, hit: OpenHit) -> tuple[Browser, Page]:
        """The page that the worker ends on, after taking any tests that stand in the way."""
        browser, hidden = self._session(worker)
        tried = set()
        while True:
            page = browser.open(f"{self._market.url}/hit/{hit.id}/accept", hidden)
            request = page.form("/qualify/")
            if not request or request.action in tried:
                return browser, page
            tried.add(request.action)
            test = browser.send(page, request)
            if form := test.form("/test/"):
                browser.send(test, form, self._answer(worker, self._questions(test.layout))[0])

    def _session(self, worker: str) -> tuple[Browser, dict[str, str]]:
        """The worker's browser, signed in, and the hidden fields that the site's forms carry."""
        if worker not in self._sessions:
            browser = Browser(self._connection)
            home = browser.open(self._market.invite(worker))
            self._sessions[worker] = browser, home.layout.forms[0].filled({})
        return self._sessions[worker]

    def _questions(self, layout: Layout) -> Mapping[str, Question]:
        fields = list(dict.fromkeys(map(forms.field_of, layout.controls)))
        known = self._lookup(fields)
        return {field: known[field] for field in fields if field in known}

    def _answer(self, worker: str, questions: Mapping[str, Question]) -> tuple[dict[str, str], float]:
        """The form's values, and the time that they take, to the millisecond."""
        values: dict[str, str] = {}
        seconds = 0.0
        for field, question in questions.items():
            reply = self._crowd.reply(worker, question)
            values |= forms.fill(question.kind, field, reply.value)
            seconds += reply.seconds
        return values, round(seconds, 3)
