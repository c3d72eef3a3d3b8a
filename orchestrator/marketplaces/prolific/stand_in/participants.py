"""Simulated participants, who take places on the stand-in and work on the market's real pages."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import closing
from random import Random
from urllib.parse import urlsplit

from orchestrator.marketplaces.prolific.stand_in.api import PARTICIPANT_COOKIE
from orchestrator.marketplaces.prolific.stand_in.service import Service, StandInStudy, StandInSubmission
from orchestrator.questions import Question
from orchestrator.simulation.crowd import Crowd
from orchestrator.simulation.market.browser import Browser, Page
from orchestrator.simulation.market.embedded import EmbeddedMarket
from orchestrator.simulation.market.workforce import Workforce

# Assumed, since Prolific publishes neither.
COMES_BACK = 0.5  # the chance that a place goes to someone who has taken part before, if one who is looking may
LOOKING = 10
RETURNS = 0.7  # the chance that a drop-out returns the submission, rather than letting it time out
MOST_IN_VAIN = 50  # drop-outs in a row, after which people stop trying for now


def study_link(submission: StandInSubmission) -> str:
    link = str(submission.study.fields["external_study_url"])
    ids = {"PROLIFIC_PID": submission.participant, "STUDY_ID": submission.study.id, "SESSION_ID": submission.id}
    for name, value in ids.items():
        link = link.replace(f"{{{{%{name}%}}}}", value)
    return link


class Participants(Workforce):
    """`drop_out` is the chance that one leaves a HIT undone, besides those that the crowd itself drops."""

    def __init__(
        self,
        market: EmbeddedMarket,
        crowd: Crowd,
        lookup: Callable[[Sequence[str]], Mapping[str, Question]],
        service: Service,
        seed: int,
        drop_out: float = 0.0,
    ) -> None:
        super().__init__(market, crowd, lookup)
        self._service, self._seed, self._drop_out = service, seed, drop_out

    def work(self) -> int:
        """Fill every open place, all starting now. A place that is returned is taken again at once."""
        finished = 0
        with closing(self._connection):
            for study in list(self._service.studies.values()):
                came: set[str] = set()
                while len(came) < MOST_IN_VAIN * (finished + 1) and (submission := self._join(study, came)):
                    came.add(submission.participant)
                    finished += self._take_part(submission)
        self._market.catch_up()
        return finished

    def _join(self, study: StandInStudy, busy: set[str]) -> StandInSubmission | None:
        service, chance = self._service, self._chance("join", len(self._service.submissions))
        with service.turn():
            if study.status != "ACTIVE" or study.open_places <= 0:
                return None
            earlier = [each.participant for each in study.submissions if each.participant not in busy]
            keen = chance.sample(earlier, min(len(earlier), LOOKING)) if chance.random() < COMES_BACK else []
            person = next((each for each in keen if service.may_join(study, each)), None)
            return service.join(study, person or f"{chance.getrandbits(96):024x}")

    def _take_part(self, submission: StandInSubmission) -> bool:
        browser, chance = Browser(self._connection), self._chance("stay", submission.id)
        page = browser.open(study_link(submission))
        if consent := page.form("/visit/") if not page.layout.frame else None:
            page = browser.send(page, consent)
        if page.layout.frame:
            task = browser.open_frame(page)
            questions = self._questions(task.layout)
            leaves = self._crowd.drops_out(submission.participant, list(questions.values()))
            if not leaves and chance.random() >= self._drop_out:
                values, seconds = self._answer(submission.participant, questions)
                with self._market.later(seconds):
                    browser.submit_task(task, values)
                    page = browser.open(page.url)
        if self._hand_in(submission, page):
            return True
        with self._service.turn():
            if chance.random() < RETURNS:
                self._service.change(submission, "RETURNED")
        return False

    def _hand_in(self, submission: StandInSubmission, page: Page) -> bool:
        """Follow the market's redirect, if that is where the visit has ended."""
        if page.url.startswith(self._market.url + "/"):
            return False
        cookie = {"Cookie": f"{PARTICIPANT_COOKIE}={submission.participant}"}
        with closing(Browser.connect(page.url)) as connection:
            connection.request("GET", urlsplit(page.url)._replace(scheme="", netloc="").geturl(), headers=cookie)
            return connection.getresponse().status == 200

    def _chance(self, *about: object) -> Random:
        return Random(ascii((self._seed, about)))
