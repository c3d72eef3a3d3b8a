"""Times the commands for each kind of job, at a usual size and at ten times it."""

from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.campaign.workloads import JOBS, campaign, command, timed
from benchmarks.results import arguments, save
from orchestrator import Campaign

SIZES = (2_000, 40), (20_000, 400)  # rows, dollars
MAIN = "check", "plan", "run", "status", "export", "report"
INIT = {
    "match": ("left.csv", "right.csv"),
    "label": ("items.csv", "--question", "Is it so?"),
    "gather": ("truth.csv", "--entity", "shop"),
}


def measure(folder: Path, job: str, rows: int, dollars: int, *, every: bool) -> dict[str, float]:
    path = campaign(folder, job, rows, f"budget = {dollars}")
    api = Campaign(path, folder / "api")
    steps = {
        "check": ((), api.check),
        "preview": ((), api.preview),
        "plan": ((), None),  # it stops at a time limit either way
        "run": ((), api.run),
        "tick": ((), api.tick),
        "status": ((), api.status),
        "workers": ((), api.workers),
        "audit": ((), api.audit),
        "export": (("--out", folder / "out"), lambda: api.export(folder / "api-out")),
        "report": (("--out", folder / "report.html"), api.report),
    }
    files = [folder / word if word.endswith(".csv") else word for word in INIT[job]]
    times = {"init": command("init", *files, "--out", folder / "new.toml")}
    for name, (options, call) in steps.items():
        if every or name in MAIN:
            times[name] = command(name, path, *options)
        if every and call:
            times[f"Campaign.{name}"] = timed(call)
    return times


def main() -> None:
    parser = arguments(__doc__, needs_data=False)
    parser.add_argument("--every", action="store_true", help="also the lesser commands, and each call from Python")
    options, times = parser.parse_args(), {job: [] for job in JOBS}
    for job, size in product(JOBS, SIZES):
        with TemporaryDirectory() as folder:
            times[job].append(measure(Path(folder), job, *size, every=options.every))
    save("campaign.commands_speed", sizes=SIZES, help=command("--help"), times=times)


if __name__ == "__main__":
    main()
