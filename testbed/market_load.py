"""A real `orchestrator market serve` process, and workers who go through its pages as fast as they can."""

import re
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import urlsplit

from orchestrator.errors import TryAgain
from orchestrator.market.core import Market
from orchestrator.market.office import Office
from orchestrator.market.requester.hit_operations import HitOperations
from orchestrator.market.work.hits import HitExtensions
from orchestrator.mturk_formats import namespace
from orchestrator.simulation.market.browser import Browser

CONTROLS = '<p>What animal is this?</p><input name="animal"><input type="submit">'
DAY = 86_400


def html_question(html: str) -> str:
    content = f"<HTMLContent><![CDATA[{html}]]></HTMLContent><FrameHeight>0</FrameHeight>"
    return f'<HTMLQuestion xmlns="{namespace("HTMLQuestion")}">{content}</HTMLQuestion>'


def stock(folder: Path, hits: int, slots: int = 1) -> None:
    """Put HITs straight into a market's database."""
    question = html_question(f"<!DOCTYPE html><form>{CONTROLS}</form>")
    with closing(Market(folder)) as market, market.transaction():
        type_id = HitOperations(market).create_hit_type("Animals", "Name it.", "0.05", DAY)["HITTypeId"]
        for _ in range(hits):
            market.hits.create(type_id, question, slots, DAY, None, HitExtensions())


@dataclass
class Server:
    folder: Path
    process: subprocess.Popen
    url: str

    def links(self, count: int) -> list[str]:
        with Office(self.folder) as office:
            return list(office.invite(f"worker {number}" for number in range(count)).values())


@contextmanager
def served(folder: Path, *options: str):
    """With the default settings, on a free port. What it logs goes to server.log beside the folder."""
    command = [sys.executable, "-m", "orchestrator", "market", "serve", "--state", folder, "--port", "0", *options]
    with (
        (folder.parent / "server.log").open("a") as log,
        subprocess.Popen(command, stdout=subprocess.PIPE, stderr=log, text=True) as process,
    ):
        try:
            yield Server(folder, process, re.search(r"http://[\d.]+:\d+", process.stdout.readline())[0])
        finally:
            process.terminate()


@dataclass
class Tally:
    acknowledged: dict[str, str] = field(default_factory=dict)  # each submitted assignment's answer
    waits: list[float] = field(default_factory=list)  # seconds for each whole assignment
    refused: int = 0
    failures: list[float] = field(default_factory=list)  # when a request got no reply, or a 5xx


class Worker:
    """One assignment is four requests: accept, the page, its frame, submit. None is retried."""

    def __init__(self, link: str) -> None:
        self.connection = Browser.connect(link)
        self.browser = Browser(self.connection, attempts=1)
        self.page = self.browser.open(link)
        self.finished = False

    def do_one(self, answer: str) -> str | None:
        """The assignment that the server acknowledged, or None if it refused."""
        form = self.page.form("/next") or self.page.form("/accept")
        page = self.browser.send(self.page, form) if form else self.page
        if not page.layout.frame:
            self.finished = page.status == 200
            return None
        self.page = page
        receipt = self.browser.submit_task(self.browser.open_frame(page), {"animal": answer})
        return urlsplit(page.url).path.rpartition("/")[2] if receipt.status == 200 else None


def drive(workers: list, seconds: float) -> Tally:
    """Each worker has a thread and a connection, and stops at the end, or at its first failed request."""
    end = time.monotonic() + seconds

    def work(worker) -> Tally:
        tally = Tally()
        with closing(worker.connection):
            while (start := time.monotonic()) < end and not worker.finished:
                answer = f"otter {id(worker)} {len(tally.waits)}"
                try:
                    assignment = worker.do_one(answer)
                except TryAgain:
                    tally.failures.append(time.monotonic())
                    break
                if assignment:
                    tally.acknowledged[assignment] = answer
                    tally.waits.append(time.monotonic() - start)
                else:
                    tally.refused += not worker.finished
        return tally

    total = Tally()
    with ThreadPoolExecutor(len(workers)) as pool:
        for tally in pool.map(work, workers):
            total.acknowledged |= tally.acknowledged
            total.waits += tally.waits
            total.refused += tally.refused
            total.failures += tally.failures
    return total


def damage(folder: Path, tally: Tally) -> tuple[int, int]:
    """The acknowledged submissions that are missing or changed, and the HITs given out too often."""
    with closing(Market(folder)) as market:
        stored = dict(market.store.rows("SELECT id, answer FROM assignments WHERE answer NOTNULL"))
        over_assigned = market.store.rows(
            "SELECT 1 FROM assignments JOIN hits ON hits.number = hit WHERE live GROUP BY hit "
            "HAVING count(*) > slots OR count(*) > count(DISTINCT worker)"
        )
    lost = sum(f">{answer}<" not in stored.get(name, "") for name, answer in tally.acknowledged.items())
    return lost, len(over_assigned)
