"""The commands as cron and a terminal meet them: whole processes, a bare environment, signals."""

import json
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from decimal import Decimal
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pytest
from botocore import auth
from click.testing import CliRunner

from orchestrator import Busy, OrchestratorError, TryAgain
from orchestrator.campaign.loop.driver import FAILURES_BEFORE_ALERT, lock
from orchestrator.cli.main import main
from testbed.world import HOUR

ROOT = Path(__file__).parents[3]
BARE = {"PYTHONPATH": str(ROOT), "LANG": "C", "AWS_EC2_METADATA_DISABLED": "true"}


def start(*arguments, python=(), **env):
    command = [sys.executable, *python, "-m", "testbed.toy", *map(str, arguments)]
    return subprocess.Popen(command, cwd="/", env=BARE | env, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)


def cli(*arguments):
    return CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)


@pytest.mark.parametrize("zone", ["Etc/GMT-14", "America/Los_Angeles"])
def test_a_tick_from_a_bare_environment_is_silent_and_keeps_a_log(world, zone):
    w = world(instructions="数字 مرحبا")
    w.tick()
    w.work()
    process = start("tick", w.path, TZ=zone)
    assert (process.communicate(), process.returncode) == (("", ""), 0)
    assert "Collected 2 assignments" in (w.campaign.folder / "campaign.log").read_text()
    assert start("stop", w.path, TZ=zone).communicate()[1] == "" and not w.open_ids()
    w.assert_settled()


@pytest.mark.parametrize("skew", [-300, 300])
def test_a_wrong_clock_changes_nothing(world, monkeypatch, skew):
    now = auth.get_current_datetime
    monkeypatch.setattr(auth, "get_current_datetime", lambda: now().fromtimestamp(now().timestamp() + skew))
    w = world()
    w.market.advance(200 * 24 * HOUR)  # far from our own clock, and across a change of daylight saving time
    w.tick()
    w.market.advance(23 * HOUR)
    assert w.tick().open_hits == len(w.hits()) == 2
    assert w.finish().spent == Decimal("0.96")


def test_an_idle_tick_loads_no_engine(world):
    w = world()
    w.tick()
    imports = start("tick", w.path, python=("-X", "importtime")).communicate()[1]
    assert "orchestrator.campaign.loop.tick" in imports
    assert not any(name in imports for name in ("orchestrator.engines", "orchestrator.votes", "scipy", "sklearn"))


def test_an_overlapping_tick_leaves_quietly(world):
    w = world()
    with lock(w.campaign.folder, 0):
        result = cli("tick", w.path, "--live")
    assert (result.exit_code, result.output, w.hits()) == (0, "", [])


def test_the_exit_status_separates_try_again_from_needs_a_person(world):
    w = world()
    assert cli("tick", w.path).exit_code == 1
    assert cli("tick", w.path, "--live").exit_code == 0
    w.wire.fault = lambda _: "5xx before"
    assert cli("tick", w.path).exit_code == 75
    w.wire.mend()
    w.accept("ABUSY", w.open_ids()[0])
    result = cli("stop", w.path)
    assert result.exit_code == 75 and "1 HIT is still live" in result.output


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupted_run_says_what_is_still_live(world, number):
    w = world()
    process = start("run", w.path, "--live")
    while not process.stdout.readline().startswith("Round 1"):
        assert process.poll() is None
    process.send_signal(number)
    assert "2 HITs are still live, with $0.60 reserved" in process.communicate()[1]
    assert process.returncode == 128 + number


def test_a_dry_run_can_be_ticked_run_inspected_and_restarted(world):
    w = world(marketplace={"kind": "simulated"})
    assert json.loads(cli("status", w.path, "--json").output)["state"] == "new"
    cli("tick", w.path)
    output = cli("run", w.path).output
    assert "Nothing worth asking is left: $0.96 spent" in output and "labels.csv" in output
    status = json.loads(cli("status", w.path, "--json").output)
    assert status.items() >= {"state": "finished", "budget": "20.00", "spent": "0.96", "reserved": "0.00"}.items()
    assert (status["answers"], status["rounds"], status["estimates"]) == (24, 2, {})
    assert cli("audit", w.path).exit_code == 0
    assert "AWORKER" in cli("workers", w.path).output
    assert sum(Decimal(worker["paid"]) for worker in json.loads(cli("workers", w.path, "--json").output)) == Decimal(
        "0.80"
    )
    w.amend(seed=2)
    assert "--restart" in cli("run", w.path).output
    assert cli("run", w.path, "--restart").exit_code == 0


def test_sixteen_workers_two_tickers_and_an_export_do_not_lock_each_other_out(world):
    w = world(numbers=96, toy={"votes": 3, "batch": 48})
    w.tick()
    done = threading.Event()

    def ticker():
        while not done.is_set():
            with suppress(Busy):
                if w.campaign.tick().state == "finished":
                    done.set()
            time.sleep(0.02)

    def exporter():
        while not done.wait(0.05):
            w.sheet("answers.csv")

    def worker(name):
        tried = set()
        while not done.wait(0.2):
            for hit in set(w.open_ids()) - tried:
                tried.add(hit)
                w.do(name, hit, seconds=0)

    with ThreadPoolExecutor(19) as pool:
        jobs = [*map(pool.submit, (ticker, ticker, exporter)), *(pool.submit(worker, f"AW{n}") for n in range(16))]
        for job in jobs:
            job.add_done_callback(lambda _: done.set())
        done.wait(60)
        done.set()
    assert [job.result() for job in jobs] == [None] * 19
    assert w.campaign.status().answers == 96 * 3
    w.assert_settled()


@pytest.fixture
def webhook():
    """Its address, and what it has been sent. It fails the first request."""
    received = []

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            received.append(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
            self.send_response(200 if len(received) > 1 else 503)
            self.end_headers()

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield f"http://127.0.0.1:{server.server_port}/secret", received
        server.shutdown()


def test_a_webhook_that_fails_is_tried_again_and_kept_out_of_the_log(world, webhook):
    url, received = webhook
    w = world(notify={"webhook": url})
    w.finish()
    w.tick()
    w.tick()
    assert [message["event"] for message in received] == ["finished", "finished"]
    assert "secret" not in (w.campaign.folder / "campaign.log").read_text()


def test_the_owners_command_hears_once_of_a_stall_a_failure_and_the_end(world):
    w = world(notify={"command": ["sh", "-c", "cat >> events; echo >> events"]})
    w.tick()
    w.market.advance(7 * HOUR)
    w.tick()
    w.tick()
    w.wire.fault = lambda _: "throttle"
    for _ in range(FAILURES_BEFORE_ALERT + 2):
        with pytest.raises(TryAgain):
            w.tick()
    w.wire.mend()
    w.tick()
    w.amend(seed=5)
    with pytest.raises(OrchestratorError):
        w.tick()
    w.amend(seed=0)
    assert not w.finish().attention
    events = [json.loads(line)["event"] for line in (w.folder / "events").read_text().splitlines()]
    assert events == ["stalled", "failed", "failed", "finished"]
