"""What a market keeps outlives its process and its release."""

import gzip
import signal
import subprocess
import sys
from pathlib import Path

from orchestrator.market.office import Office
from orchestrator.money import Fees
from orchestrator.simulation.market.embedded import EmbeddedMarket
from tests.market.harness import Place

KILLED = """
import os, pathlib, signal, sys
from orchestrator.money import Fees
from orchestrator.simulation.market.embedded import EmbeddedMarket
from tests.market.harness import Place

with EmbeddedMarket(pathlib.Path(sys.argv[1]), Fees()) as market, Place(market) as place:
    market.advance(90)
    hit = place.hit()
    place.worker().do(hit)
    print(hit, market.now(), flush=True)
    os.kill(os.getpid(), signal.SIGKILL)
"""


def test_a_database_of_the_first_format_carries_on(tmp_path):
    """The file was written by release 0.1.0, with generated workers. Never regenerate it."""
    (tmp_path / "market.db").write_bytes(gzip.decompress(Path(__file__).with_name("format-1.db.gz").read_bytes()))
    with EmbeddedMarket(tmp_path, Fees()) as market, Place(market) as place:
        for_the_qualified, started = (hit["HITId"] for hit in place.mturk.list_hits()["HITs"])
        assert place.state(started) == ("Assignable", 1, 1, 1)
        place.worker("ABOB").do(started, animal="stoat")
        place.worker("AANN").do(for_the_qualified)
        assert place.answers(started) == [{"animal": "otter"}, {"animal": "stoat"}]
    with Office(tmp_path) as office:
        assert [(row[0], str(row[2])) for row in office.payroll().rows] == [("AANN", "0.75")]


def test_the_embedded_market_survives_sigkill(tmp_path):
    root = Path(__file__).parents[3]
    child = subprocess.run([sys.executable, "-c", KILLED, tmp_path], cwd=root, capture_output=True, text=True)
    assert child.returncode == -signal.SIGKILL, child.stderr
    hit, now = child.stdout.split()
    with EmbeddedMarket(tmp_path, Fees()) as market, Place(market) as place:
        assert (place.answers(hit), market.now()) == ([{"animal": "otter"}], float(now))
