"""The servers and the crowd around one stored campaign, whichever its marketplace."""

import json
import os
import signal
import sqlite3
from contextlib import ExitStack
from dataclasses import fields
from decimal import Decimal
from itertools import count

from orchestrator import Campaign
from orchestrator.market.office import Office
from orchestrator.market.server import serving
from orchestrator.marketplaces.prolific.arrivals.admission import ProlificAdmission
from orchestrator.marketplaces.prolific.stand_in.api import Api
from orchestrator.marketplaces.prolific.stand_in.participants import Participants
from orchestrator.marketplaces.prolific.stand_in.service import Service, StandInStudy, StandInSubmission
from orchestrator.money import Fees
from orchestrator.simulation.market.embedded import EmbeddedMarket
from orchestrator.simulation.market.workforce import Workforce

JOBS = ("match", "label", "gather")
KINDS = ("simulated", "self-hosted", "prolific")
TOKEN = "for-the-stand-in"


def market_folder(folder, kind):
    return folder / ("c.campaign/simulated/market" if kind == "simulated" else "market")


class Stage(ExitStack):
    """`addresses` are the keys that the campaign's [marketplace] needs to find them."""

    def __init__(self, folder, kind):
        super().__init__()
        self.kind = kind
        admission = ProlificAdmission(TOKEN, lambda: self.market.core)
        self.market = self.enter_context(EmbeddedMarket(market_folder(folder, kind), Fees.flat(0), admission=admission))
        self.service = Service(self.market.now, Decimal("33.3"), "USD", funds=100_000)
        self.service.lag = 0
        self.addresses = {"url": self.market.url}
        if kind == "prolific":
            self.addresses["api_url"] = self.enter_context(serving(Api(self.service, TOKEN).app()))

    def work(self, campaign):
        with campaign.desk() as desk:
            arguments = self.market, desk.crowd, desk.books.hits.questions
            crowd = Participants(*arguments, self.service, 1) if self.kind == "prolific" else Workforce(*arguments)
            return crowd.work()

    def prolific_state(self):
        """What the stand-in knows, as JSON. It keeps nothing on disk itself."""
        with (service := self.service).turn():
            studies = [
                [study.id, study.fields, study.state, [_without_study(each) for each in study.submissions]]
                for study in service.studies.values()
            ]
            groups = {name: [title, sorted(members)] for name, (title, members) in service.groups.items()}
            return {"studies": studies, "groups": groups, "projects": service.projects, "ids": next(service._ids)}

    def restore_prolific(self, text):
        service, state = self.service, json.loads(text)
        service.projects, service._ids = state["projects"], count(state["ids"])
        service.groups = {name: (title, set(members)) for name, (title, members) in state["groups"].items()}
        for name, given, stage, submissions in state["studies"]:
            study = service.studies[name] = StandInStudy(name, given, 0, stage)
            study.submissions = [StandInSubmission(study=study, **each) for each in submissions]
            service.submissions |= {each.id: each for each in study.submissions}
        for each in service.submissions.values():
            if each.status == "ACTIVE":
                service.change(each, "TIMED-OUT")  # they did not wait for the upgrade


def _without_study(submission):
    return {field.name: getattr(submission, field.name) for field in fields(submission) if field.name != "study"}


def die_while_migrating(folder, database, statement):
    """Opens the campaign or its market, and is killed as that statement starts. It needs a process of its own."""
    connect = sqlite3.connect

    def doomed(*arguments, **keywords):
        db = connect(*arguments, **keywords)
        db.execute("PRAGMA cache_size = 1")  # so that part of the transaction reaches the disk
        db.set_trace_callback(lambda sql: statement in sql and os.kill(os.getpid(), signal.SIGKILL))
        return db

    sqlite3.connect = doomed
    if database == "market":
        Office(folder / "market")
    else:
        Campaign(folder / "c.toml").status()
