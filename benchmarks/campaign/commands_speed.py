"""Times every command for each kind of job, at a usual size and at ten times it."""

from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.campaign.workloads import JOBS, campaign, command, machine, timed
from benchmarks.results import arguments, publish, table
from orchestrator import Campaign

SIZES = {"usual": (2_000, 40), "ten times": (20_000, 400)}  # rows, dollars
INIT = {
    "match": ("left.csv", "right.csv"),
    "label": ("items.csv", "--question", "Is it so?"),
    "gather": ("truth.csv", "--entity", "shop"),
}

SECTION = """## Every command

`python -m benchmarks.campaign.commands_speed` ({machine}; one run each)

Seconds for the whole process, and in brackets for the same call from Python with the library already loaded. The data
is generated and the crowd simulated. The usual size is 2,000 rows and $40, and ten times it is 20,000 rows and $400.
`check` prepares the data, and the later commands find it cached. `--help` takes {help:.2f} s.

{table}
"""


def measure(folder: Path, job: str, rows: int, dollars: int) -> dict[str, str]:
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
    times = {"init": f"{command('init', *files, '--out', folder / 'new.toml'):.1f}"}
    for name, (options, call) in steps.items():
        times[name] = f"{command(name, path, *options):.1f}" + (f" ({timed(call):.2f})" if call else "")
    return times


def main() -> None:
    options = arguments(__doc__).parse_args()
    columns = {}
    for job in JOBS:
        for size, (rows, dollars) in SIZES.items():
            with TemporaryDirectory() as folder:
                columns[f"{job}, {size}"] = measure(Path(folder), job, rows, dollars)
            print(job, size, columns[f"{job}, {size}"], flush=True)
    rows = [[f"`{name}`", *(column[name] for column in columns.values())] for name in next(iter(columns.values()))]
    section = SECTION.format(machine=machine(), help=command("--help"), table=table(["", *columns], rows))
    publish("commands_speed", section, write=options.write)


if __name__ == "__main__":
    main()
