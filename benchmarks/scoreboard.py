"""Runs every benchmark that the docs quote, and then writes the scoreboard, its charts and the README's results."""

import os
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial

from benchmarks.campaign.workloads import machine
from benchmarks.peers.environments import PEERS, python
from benchmarks.results import ROOT, arguments, save

TOGETHER = (  # the longest first
    *("match.peers", "label.quality", "match.quality", "crowds.grid", "gather.quality", "estimates.quality"),
    *("crowdgame.paper", "gather.remaining", "campaign.faults", "crowdgame.game", "gather.paper"),
    *("gather.recorded", "gather.spellings", "votes.quality", "votes.priors", "votes.crowd_fit"),
)
ALONE = "campaign.plan", "campaign.commands_speed", "campaign.loop_speed", "market.speed"  # they depend on time
LOGS = ROOT / "build" / "logs"
ONE_THREAD = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}


def run(options: list[str], name: str) -> bool:
    started, command = time.monotonic(), [sys.executable, "-m", f"benchmarks.{name}", *options]
    with (LOGS / f"{name}.log").open("w") as log:
        failed = subprocess.run(command, stdout=log, stderr=log, env=os.environ | ONE_THREAD, check=False).returncode
    print(f"{name}: {'FAILED' if failed else 'done'} after {time.monotonic() - started:.0f} s", flush=True)
    return not failed


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("--jobs", type=int, default=os.cpu_count(), help="benchmarks to run at a time")
    options, started = parser.parse_args(), time.monotonic()
    LOGS.mkdir(parents=True, exist_ok=True)
    for peer in PEERS:
        python(peer)
    one = partial(run, ["--data", str(options.data), "--seeds", str(options.seeds)])
    with ThreadPoolExecutor(options.jobs) as pool:
        passed = dict(zip(TOGETHER, pool.map(one, TOGETHER), strict=True))
    passed |= {name: one(name) for name in ALONE}
    minutes = {"wall": (time.monotonic() - started) / 60, "processor": sum(os.times()[2:4]) / 60}
    save("run", machine=machine(), seeds=options.seeds, minutes=minutes)
    if failed := [name for name, ok in passed.items() if not ok]:
        sys.exit(
            f"These failed, and {LOGS} says why: {', '.join(failed)}. Run each alone, as `python -m benchmarks.NAME "
            "--data DIR`, and then write the pages with `python -m benchmarks.board.pages`."
        )
    sys.exit(subprocess.run([sys.executable, "-m", "benchmarks.board.pages"], check=False).returncode)


if __name__ == "__main__":
    main()
