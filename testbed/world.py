"""A live campaign in miniature: our real market on loopback, a toy job, and workers who can be told what to do."""

import asyncio
import csv
import json
import multiprocessing
import os
import resource
import signal
from collections import Counter
from contextlib import ExitStack, closing

import boto3
from starlette.responses import JSONResponse

from orchestrator import Campaign
from orchestrator.campaign.loop.driver import open_desk
from orchestrator.errors import OrchestratorError
from orchestrator.hits import forms
from orchestrator.money import Fees, to_cents
from orchestrator.simulation.market.browser import Browser
from orchestrator.simulation.market.embedded import EmbeddedMarket
from orchestrator.simulation.market.workforce import Workforce
from testbed.toy import ToyCrowd

HOUR, DAY = 3600, 86_400

FORKS = multiprocessing.get_context("forkserver")  # a real process to kill, without the cost of starting Python
FORKS.set_forkserver_preload(["testbed.warm"])


class Wire:
    """Sits between the campaign and the market. `fault` is asked about each call, by the name of its operation."""

    def __init__(self):
        self.fault = lambda operation: None
        self.victim = None  # the process to kill
        self.calls = Counter()
        self.injected = Counter()

    def around(self, app):
        async def wired(scope, receive, send):
            headers = dict(scope.get("headers", ()))
            operation = headers.get(b"x-amz-target", b"").decode().partition(".")[2]
            if not operation or b"observer" in headers.get(b"user-agent", b""):
                return await app(scope, receive, send)
            self.calls[operation] += 1
            if not (fault := self.fault(operation)):
                return await app(scope, receive, send)
            self.injected[fault] += 1
            if fault in {"lost reply", "5xx after", "kill after"}:
                await app(scope, receive, lambda message: asyncio.sleep(0))
            if fault.startswith("kill"):
                os.kill(self.victim, signal.SIGKILL)
            if fault == "lost reply":  # a reply that stops short, which drops the connection
                return await send(
                    {"type": "http.response.start", "status": 200, "headers": [(b"content-length", b"9")]}
                )
            status, kind = (400, "ThrottlingException") if fault == "throttle" else (500, "ServiceFault")
            return await JSONResponse({"__type": kind, "Message": fault}, status)(scope, receive, send)

        return wired

    def once(self, fault, on=None, skip=0):
        """Strike the next call of that operation (or of any), after letting `skip` of them pass."""

        def decide(operation):
            nonlocal skip
            skip -= on in (None, operation)
            return fault if on in (None, operation) and skip == -1 else None

        self.fault = decide

    def mend(self):
        self.fault = lambda operation: None


class World(ExitStack):
    """Keyword arguments are the campaign file's keys and tables."""

    admission = None

    def __init__(self, folder, numbers=24, team=False, **settings):
        """Its workers appear from nowhere, as a crowd does. With `team`, the market says who is there."""
        super().__init__()
        self.folder, self.wire, self.crowd = folder, Wire(), ToyCrowd()
        market = EmbeddedMarket(folder / "market", Fees(), self.wire.around, self.admission)
        self.market = self.enter_context(market)
        keys = {"aws_access_key_id": market.key_id, "aws_secret_access_key": market.secret}
        self.api = self.enter_context(closing(boto3.client("mturk", "us-east-1", endpoint_url=market.url, **keys)))
        self.api.meta.events.register(
            "before-send", lambda request, **_: request.headers.update({"User-Agent": "observer"})
        )
        self.write_keys(market)
        if not team:
            market.core.workers.with_links = list
        (folder / "numbers.csv").write_text("number\n" + "".join(f"{n}\n" for n in range(numbers)))
        self.path = folder / "toy.toml"
        self.settings = {
            "budget": "20.00",
            "env_file": "keys.env",
            "marketplace": {"kind": "self-hosted", "url": market.url},
            "pay": {"hit_minutes": 1},
            "toy": {"numbers": "numbers.csv"},
        }
        self.amend(**settings)

    def write_keys(self, market):
        names = (
            "ORCHESTRATOR_MARKET_KEY_ID",
            "ORCHESTRATOR_MARKET_SECRET",
            "AWS_ACCESS_KEY_ID",
            "AWS_SECRET_ACCESS_KEY",
        )
        path = self.folder / "keys.env"
        path.touch(0o600)
        path.write_text("".join(f"{n}={v}\n" for n, v in zip(names, (market.key_id, market.secret) * 2, strict=True)))

    def amend(self, **changes):
        for key, value in changes.items():
            self.settings[key] = self.settings.get(key, {}) | value if isinstance(value, dict) else value
        lines = []
        for key, value in sorted(self.settings.items(), key=lambda item: isinstance(item[1], dict)):
            table = isinstance(value, dict)
            lines += [f"[{key}]"] * table
            lines += (f"{k} = {json.dumps(v)}" for k, v in (value if table else {key: value}).items())
        self.path.write_text("\n".join(lines))
        self.campaign = Campaign(self.path)

    # The campaign

    def tick(self):
        return self.campaign.tick(live=True)

    def spawn_tick(self, file_size_limit=None):
        """A tick in a process of its own, which the wire may kill."""
        process = FORKS.Process(target=_tick, args=(self.path, file_size_limit))
        process.start()
        self.wire.victim = process.pid
        return process

    def killed_tick(self, fault, on=None, skip=0):
        self.wire.once(fault, on, skip)
        process = self.spawn_tick()
        process.join()
        self.wire.mend()
        return process.exitcode == -signal.SIGKILL

    def finish(self, wait=0):
        for _ in range(100):
            if (status := self.tick()).state != "running" and not status.open_hits:
                return status
            self.work()
            self.market.advance(wait)
        raise AssertionError(f"The campaign does not end:\n{status}")

    def desk(self):
        return open_desk(self.campaign.settings, self.campaign.folder)

    def sheet(self, name):
        self.campaign.export(self.folder / "out")
        with (self.folder / "out" / name).open(encoding="utf-8-sig") as file:
            return list(csv.DictReader(file))

    # The workers

    def work(self):
        """The crowd does every open HIT."""
        with self.desk() as desk:
            return Workforce(self.market, self.crowd, desk.books.hits.questions).work()

    def accept(self, worker, hit_id):
        """The worker's hold on the HIT, or None if the market turns them away."""
        browser = Browser(self.enter_context(closing(Browser.connect(self.market.url))))
        hidden = browser.open(self.market.invite(worker)).layout.forms[0].filled({})
        page = browser.open(f"{self.market.url}/hit/{hit_id}/accept", hidden)
        return Hold(self, worker, browser, browser.open_frame(page)) if page.form("/return") else None

    def do(self, worker, hit_id, **how):
        hold = self.accept(worker, hit_id)
        return bool(hold and hold.submit(**how))

    # The market's own account of things

    def _all(self, operation, member, **params):
        page = getattr(self.api, operation)(MaxResults=100, **params)
        if len(page[member]) < 100:
            return page[member]
        return page[member] + self._all(operation, member, **params | {"NextToken": page["NextToken"]})

    def hits(self, status=None):
        return [hit for hit in self._all("list_hits", "HITs")[::-1] if status in (None, hit["HITStatus"])]

    def open_ids(self):
        return [hit["HITId"] for hit in self.hits("Assignable")]

    def _worked(self):
        return [hit for hit in self.hits() if hit["NumberOfAssignmentsAvailable"] < hit["MaxAssignments"]]

    def assignments(self):
        return [
            a
            for hit in self._worked()
            for a in self._all("list_assignments_for_hit", "Assignments", HITId=hit["HITId"])
        ]

    def bonuses(self):
        return [
            b for hit in self._worked() for b in self._all("list_bonus_payments", "BonusPayments", HITId=hit["HITId"])
        ]

    def withdrawn(self):
        """The assignments whose workers took them back."""
        return set()

    def assert_settled(self):
        """Everyone is paid, every answer is kept, and both sides agree to the cent."""
        status, assignments = self.campaign.status(), self.assignments()
        assert (status.state, status.reserved, status.open_hits) == ("finished", 0, 0)
        assert all(each["AssignmentStatus"] == "Approved" for each in assignments)
        kept = {each["AssignmentId"] for each in assignments} - self.withdrawn()
        assert {row["assignment_id"] for row in self.sheet("answers.csv")} == kept
        ledger = self.sheet("ledger.csv")
        assert sum(to_cents(row["amount"]) + to_cents(row["fee"]) for row in ledger) == to_cents(status.spent)
        assert status.spent <= status.budget
        assert self.campaign.audit() == []


class Hold:
    def __init__(self, world, worker, browser, task):
        self.world, self.worker, self.browser, self.task = world, worker, browser, task
        with world.desk() as desk:
            self.questions = desk.books.hits.questions(list(map(forms.field_of, task.layout.controls)))

    def submit(self, seconds=None, spoil=0):
        """Whether the market took it. The first `spoil` answers are nonsense."""
        replies = {field: self.world.crowd.reply(self.worker, question) for field, question in self.questions.items()}
        values = {field: "maybe" if n < spoil else str(reply.value) for n, (field, reply) in enumerate(replies.items())}
        with self.world.market.later(sum(reply.seconds for reply in replies.values()) if seconds is None else seconds):
            return self.browser.submit_task(self.task, values).status == 200


def _tick(path, file_size_limit):
    if file_size_limit is not None:  # writes then fail as they do on a full disk
        resource.setrlimit(resource.RLIMIT_FSIZE, (file_size_limit, file_size_limit))
    try:
        Campaign(path).tick(live=True)
    except OrchestratorError as error:
        os._exit(error.exit_status + 100)
