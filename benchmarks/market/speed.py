"""The market under load, beside Turkle, and killed in the middle of it."""

import os
import resource
import shutil
import subprocess
import sys
import time
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from statistics import median, quantiles
from tempfile import TemporaryDirectory

from benchmarks.market import turkle as market_turkle
from benchmarks.results import arguments, publish, spread, table
from testbed import market_load
from testbed.market_load import Tally, damage, drive, served, stock

TURKLE = "turkle==3.1.0"
WORKERS, TURKLE_TASKS, OUR_HITS = 16, 5_000, 30_000  # enough that neither runs out
CROWD, MANY_HITS, SLOTS = 200, 100_000, 3
TARGET = 4  # times Turkle's best


def install_turkle(folder: Path) -> Path:
    subprocess.run([sys.executable, "-m", "venv", folder], check=True)
    subprocess.run([folder / "bin/python", "-m", "pip", "install", "-q", TURKLE, "gunicorn"], check=True)
    return folder / "bin/python"


def run_ours(folder: Path, seconds: float) -> Tally:
    with served(folder) as server:
        return drive([market_load.Worker(link) for link in server.links(WORKERS)], seconds)


def run_turkle(python: Path, processes: int):
    def run(folder: Path, seconds: float) -> Tally:
        with market_turkle.served(python, folder, processes) as url:
            return drive([market_turkle.Worker(url, number) for number in range(WORKERS)], seconds)

    return run


def children_cpu() -> float:
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])


def compare(scratch: Path, python: Path, seconds: float, repeats: int) -> str:
    """The servers take turns, each time from a fresh copy, so that a busy spell falls on all of them."""
    stock(scratch / "ours", OUR_HITS)
    market_turkle.prepare(python, scratch / "turkle", TURKLE_TASKS, WORKERS)
    servers = {
        "`market serve`": ("ours", run_ours),
        "Turkle, 1 process": ("turkle", run_turkle(python, 1)),
        "Turkle, 2 processes": ("turkle", run_turkle(python, 2)),
    }
    tallies, cpu = defaultdict(list), defaultdict(float)
    for _ in range(repeats):
        for name, (source, run) in servers.items():
            copy, before = shutil.copytree(scratch / source, scratch / "copy"), children_cpu()
            tallies[name].append(run(copy, seconds))
            cpu[name] += children_cpu() - before
            shutil.rmtree(copy)
    rates = {name: [len(tally.waits) / seconds for tally in runs] for name, runs in tallies.items()}
    rows = [
        (
            name,
            spread(rates[name], 0),
            f"{1000 * cpu[name] / (sum(rates[name]) * seconds):.1f} ms",
            sum(tally.refused for tally in runs),
            sum(len(tally.failures) for tally in runs),
        )
        for name, runs in tallies.items()
    ]
    ours, *theirs = map(median, rates.values())
    ratio = ours / max(theirs)
    columns = ("Server", "Assignments a second", "Server CPU for each, start-up included", "Refused", "Errors")
    return (
        f"{table(columns, rows)}\n\nBy the medians, the market does **{ratio:.1f} times** Turkle's best, which "
        f"{'meets' if ratio >= TARGET else 'falls short of'} the target of {TARGET}."
    )


def kill_under_load(folder: Path, seconds: float, repeats: int) -> str:
    stock(folder, MANY_HITS, SLOTS)
    rows = []
    for life in range(repeats):
        with served(folder) as server, ThreadPoolExecutor() as pool:
            workers = [market_load.Worker(link) for link in server.links(CROWD)]
            start, driving = time.monotonic(), pool.submit(drive, workers, 10 * seconds)
            time.sleep(seconds)
            killed_at = time.monotonic()
            server.process.kill()
            tally = driving.result()
        errors = sum(when < killed_at for when in tally.failures)
        slowest = quantiles(tally.waits, n=100)[-1]
        speed = (f"{len(tally.waits) / (killed_at - start):,.0f}", f"{slowest:.2f} s")
        rows.append((life + 1, f"{len(tally.waits):,}", *speed, tally.refused + errors, *damage(folder, tally)))
    columns = ("Kill", "Acknowledged", "A second", "99th percentile", "Errors or refusals", "Lost", "Over-assigned")
    return table(columns, rows)


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("--turkle", type=Path, help=f"a Python with {TURKLE} and gunicorn; left out, one is made")
    parser.add_argument("--seconds", type=float, default=10)
    parser.add_argument("--repeats", type=int, default=3)
    options = parser.parse_args()
    load = os.getloadavg()[0]
    with TemporaryDirectory() as name:
        scratch = Path(name)
        python = options.turkle.absolute() if options.turkle else install_turkle(scratch / "venv")
        beside = compare(scratch, python, options.seconds, options.repeats)
        killed = kill_under_load(scratch / "large", options.seconds, options.repeats)
    section = f"""
## The market under load

`python -m benchmarks.market.speed`, on {os.cpu_count()} cores that the scripted workers share with the server. The
load average from other work was {load:.1f} at the start. An assignment is four requests on loopback: accept, the
page, its frame and submit. The market has its default settings, so every accept and submit is flushed to disk.

**Beside Turkle.** {WORKERS} workers, {options.repeats} runs of {options.seconds:g} s each, taking turns.
The market holds {OUR_HITS:,} HITs.
Turkle ({TURKLE} from PyPI, gunicorn, SQLite, auto-accept on) holds {TURKLE_TASKS:,} tasks.

{beside}

**Killed under load.** {CROWD} workers and {MANY_HITS:,} HITs of {SLOTS} slots. The server gets SIGKILL after
{options.seconds:g} s, and is started again on the same database. The percentile is of a whole assignment's time.

{killed}
"""
    publish("market", section, write=options.write)


if __name__ == "__main__":
    main()
