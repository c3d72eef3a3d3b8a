"""A live Prolific campaign in miniature: the toy world, with the stand-in behind the same faulty wire."""

import json
from collections import Counter
from contextlib import closing
from decimal import Decimal
from itertools import count

from starlette.responses import Response
from starlette.routing import Match

from orchestrator.market.server import serving
from orchestrator.marketplaces.prolific.arrivals.admission import ProlificAdmission
from orchestrator.marketplaces.prolific.stand_in.api import Api
from orchestrator.marketplaces.prolific.stand_in.participants import Participants, study_link
from orchestrator.marketplaces.prolific.stand_in.service import Service
from orchestrator.money import to_cents
from orchestrator.simulation.market.browser import Browser
from testbed.world import Hold, World

TOKEN = "a-token-that-must-never-be-written-down"
PRICE = 27  # of a one-minute place at $12 an hour: 20 cents, and a third on top, rounded up


class ProlificWorld(World):
    """The wire knows Prolific's operations by the names of the stand-in's handlers, such as `pay_bonuses`."""

    def __init__(self, folder, numbers=24, marketplace=None, **settings):
        self.admission = ProlificAdmission(TOKEN, lambda: self.market.core)
        super().__init__(folder, numbers)
        self.service = Service(self.market.now, Decimal("33.3"), "USD", funds=100_000)
        self.service.lag = 0
        self.exchanges = []  # with Prolific's API: method, path, query, body, status, reply
        self.site_is_up = True
        self.drop_out = 0
        self._people = count()
        self.api_url = self.enter_context(serving(self._wired(Api(self.service, TOKEN).app())))
        table = {"kind": "prolific", "api_url": self.api_url, **(marketplace or {})}
        self.amend(marketplace=table, **{"workers": {"max_share": 1}, **settings})

    def write_keys(self, market):
        super().write_keys(market)
        with (self.folder / "keys.env").open("a") as file:
            file.write(f"PROLIFIC_API_TOKEN={TOKEN}\n")

    def _wired(self, app):
        wired = self.wire.around(self._recorded(app))

        async def named(scope, receive, send):
            async def throttled_with_429(message):
                throttled = message.get("status") == 400 and not scope.get("answered")
                await send(message | {"status": 429} if throttled else message)

            route = next(route for route in app.routes if route.matches(scope)[0] == Match.FULL)
            scope["headers"].append((b"x-amz-target", f"Prolific.{route.name}".encode()))
            await wired(scope, receive, throttled_with_429)

        return named

    def _recorded(self, app):
        async def recorded(scope, receive, send):
            scope["answered"], sent, reply = True, [], []

            async def hear():
                sent.append(await receive())
                return sent[-1]

            async def tell(message):
                reply.append(message)
                await send(message)

            await app(scope, hear, tell)
            if scope["path"].startswith("/api/"):
                body, answer = (b"".join(part.get("body", b"") for part in parts) for parts in (sent, reply))
                request = scope["method"], scope["path"], scope["query_string"].decode(), json.loads(body or "null")
                self.exchanges.append((*request, reply[0]["status"], json.loads(answer)))

        return recorded

    def put_proxy_in_front(self):
        """A public address that answers the probe only while `site_is_up`."""

        async def proxy(scope, receive, send):
            health = json.dumps({"AccountId": self.market.core.id, "Admission": True})
            await (Response(health) if self.site_is_up else Response("Bad gateway", 502))(scope, receive, send)

        self.amend(marketplace={"public_url": self.enter_context(serving(proxy))})

    # Participants

    @property
    def study(self):
        return [*self.service.studies.values()][-1]

    @property
    def places(self):
        return self.study.fields["total_available_places"]

    def work(self):
        with self.desk() as desk:
            lookup = desk.books.hits.questions
            return Participants(self.market, self.crowd, lookup, self.service, 1, self.drop_out).work()

    def finish(self, wait=900):
        return super().finish(wait)

    def join(self, participant=None):
        """Someone takes a place on Prolific, and has yet to follow its link."""
        with self.service.turn():
            return Person(self, self.service.join(self.study, participant or f"{next(self._people):024x}"))

    def arrive(self, participant=None):
        return self.join(participant).arrive()

    def fill(self):
        """A newcomer for each open place does the HIT and hands in the code."""
        return [self.arrive().finish() for _ in range(self.study.open_places)]

    # Both sides' accounts

    def received(self):
        """By submission, in cents."""
        with self.service.turn():
            return +Counter(
                {
                    each.id: (each.status == "APPROVED") * each.study.fields["reward"] + sum(each.bonuses)
                    for each in self.service.submissions.values()
                }
            )

    def attention(self):
        return "\n".join(self.campaign.status().attention)

    def assert_settled(self):
        super().assert_settled()
        status, charged = self.campaign.status(), self.service.price(self.received().total())
        assert abs(to_cents(status.spent) - charged) <= len(self.service.studies)  # each rounds two sums to the cent
        assert all(study.status in {"COMPLETED", "UNPUBLISHED"} for study in self.service.studies.values())
        lasting = ("under its minimum", "so the campaign stops too")
        assert all(any(text in line for text in lasting) for line in status.attention) or status.owed

    def withdrawn(self):
        with self.desk() as desk:
            return set(desk.books.store.column("SELECT assignment_id FROM submissions WHERE status = 'RETURNED'"))


class Person:
    def __init__(self, world, submission):
        self.world, self.submission, self.id = world, submission, submission.id
        self.browser = Browser(world.enter_context(closing(Browser.connect(world.market.url))))
        self.page = self.hold = None

    def arrive(self):
        self.page = self.browser.open(study_link(self.submission))
        if not self.page.layout.frame and (consent := self.page.form("/visit/")):
            self.page = self.browser.send(self.page, consent)
        if self.page.layout.frame:
            self.hold = Hold(self.world, self.submission.participant, self.browser, self.browser.open_frame(self.page))
        return self

    def knock(self):
        """The status that the link gets, with no second try."""
        with closing(Browser.connect(self.world.market.url)) as connection:
            connection.request("GET", study_link(self.submission).removeprefix(self.world.market.url))
            return connection.getresponse().status

    def hand_in(self, code=None):
        with self.world.service.turn():
            right = self.submission.study.fields["completion_codes"][0]["code"]
            self.world.service.complete(self.submission, code or right)
        return self

    def say_yes_to_all(self):
        """For a HIT that the campaign's books don't have."""
        self.browser.submit_task(self.hold.task, dict.fromkeys(self.hold.task.layout.controls, "1"))
        return self

    def finish(self, **how):
        if self.hold:
            assert self.hold.submit(**how)
        return self.hand_in()

    def becomes(self, status):
        with self.world.service.turn():
            self.world.service.change(self.submission, status)
        return self
