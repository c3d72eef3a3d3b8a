"""The market under load, beside Turkle, and killed in the middle of it."""

import shutil
import time
from collections import Counter, defaultdict
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.peers import environments, turkle
from benchmarks.results import arguments, save
from testbed import market_load
from testbed.market_load import Tally, damage, drive, served, stock

WORKERS, TURKLE_TASKS, OUR_HITS = 16, 5_000, 30_000  # enough that neither runs out
CROWD, MANY_HITS, SLOTS = 200, 100_000, 3


def run_ours(folder: Path, seconds: float) -> Tally:
    with served(folder) as server:
        return drive([market_load.Worker(link) for link in server.links(WORKERS)], seconds)


def run_turkle(python: Path, processes: int):
    def run(folder: Path, seconds: float) -> Tally:
        with turkle.served(python, folder, processes) as url:
            return drive([turkle.Worker(url, number) for number in range(WORKERS)], seconds)

    return run


def compare(scratch: Path, python: Path, seconds: float, repeats: int) -> dict:
    """The servers take turns, each time from a fresh copy, so that a busy spell falls on all of them."""
    stock(scratch / "ours", OUR_HITS)
    turkle.prepare(python, scratch / "turkle", TURKLE_TASKS, WORKERS)
    servers = {
        "ours": ("ours", run_ours),
        "Turkle, 1 process": ("turkle", run_turkle(python, 1)),
        "Turkle, 2 processes": ("turkle", run_turkle(python, 2)),
    }
    rates = defaultdict(list)
    for _ in range(repeats):
        for name, (source, run) in servers.items():
            copy = shutil.copytree(scratch / source, scratch / "copy")
            rates[name].append(len(run(copy, seconds).waits) / seconds)
            shutil.rmtree(copy)
    return rates


def kill_under_load(folder: Path, seconds: float, repeats: int) -> dict[str, int]:
    """The server gets SIGKILL, and is started again on the same database."""
    stock(folder, MANY_HITS, SLOTS)
    counts = Counter(kills=repeats, workers=CROWD)
    for _ in range(repeats):
        with served(folder) as server, ThreadPoolExecutor() as pool:
            driving = pool.submit(drive, [market_load.Worker(link) for link in server.links(CROWD)], 10 * seconds)
            time.sleep(seconds)
            server.process.kill()
            tally = driving.result()
        lost, over_assigned = damage(folder, tally)
        counts.update(acknowledged=len(tally.waits), lost=lost, over_assigned=over_assigned)
    return counts


def main() -> None:
    parser = arguments(__doc__, needs_data=False)
    parser.add_argument("--seconds", type=float, default=5)
    options = parser.parse_args()
    with TemporaryDirectory() as name:
        rates = compare(Path(name), environments.python("turkle"), options.seconds, options.seeds)
        killed = kill_under_load(Path(name) / "large", options.seconds, options.seeds)
    save("market.speed", workers=WORKERS, seconds=options.seconds, rates=rates, killed=killed)


if __name__ == "__main__":
    main()
