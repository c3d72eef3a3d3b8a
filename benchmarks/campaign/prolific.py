"""Abt-Buy as a Prolific campaign, on the stand-in, with and without participants who drop out."""

import csv
import json
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.results import arguments, spread, table
from orchestrator import Campaign

BUDGET = "120.00"
DROP_OUTS = (0.0, 0.3)

CAMPAIGN = """
budget = "{budget}"
seed = {seed}

[match]
left = {left}
right = {right}
encoding = "cp1252"

[simulation]
truth = {truth}
accuracy = 0.9561
"""

MATCHING = """## Prolific, on the stand-in

`python -m benchmarks.campaign.prolific --data DATA`

Abt-Buy through `rehearse`, with a budget of ${budget} and every other setting at its default: a fee of 33.3%, $12 an
hour and 10 seconds a pair. Simulated participants, each answer right with chance 0.9561, take places on the stand-in
and work on the market's pages. **Nothing here was run against the live service.** Time on questions is the time that
the answers took, over the time that rewards and bonuses paid for. It can pass 100%, since a HIT may be 5%
overfull, and the simulated time includes no reading of instructions. Mean and standard deviation
over {seeds} seeds; the target is F1 of 0.985, with 90% of the time on questions.

{table}
"""


def pairs(path: Path) -> set[tuple[str, ...]]:
    with path.open(encoding="utf-8-sig", newline="") as file:
        return {tuple(row[:2]) for row in list(csv.reader(file))[1:]}


def measure(data: Path, folder: Path, seed: int, drop_out: float) -> dict[str, float]:
    files = {"left": "Abt.csv", "right": "Buy.csv", "truth": "truth.csv"}
    paths = {key: json.dumps(str((data / name).resolve())) for key, name in files.items()}
    path = folder / "abt-buy.toml"
    path.write_text(CAMPAIGN.format(budget=BUDGET, seed=seed, **paths), encoding="utf-8")
    result = Campaign(path).rehearse(drop_out=drop_out)
    if result.differences or result.status.state != "finished":
        raise SystemExit(f"The rehearsal did not end well:\n{result.status}\n{result.differences}")
    found, truth = pairs(result.files[0].with_name("matches.csv")), pairs(data / "truth.csv")
    return {
        "F1": 2 * len(found & truth) / (len(found) + len(truth)),
        "Spent, $": float(result.status.spent),
        "Answers": result.status.answers,
        "Found no work": result.no_work,
        "Time on questions, %": 100 * result.time_on_questions,
    }


def matching(data: Path, seeds: int) -> str:
    digits = {"F1": 4, "Spent, $": 2, "Answers": 0, "Found no work": 1, "Time on questions, %": 1}
    rows = []
    with TemporaryDirectory() as folder:
        for drop_out in DROP_OUTS:
            runs = [measure(data, Path(folder), seed, drop_out) for seed in range(1, seeds + 1)]
            figures = (spread([run[name] for run in runs], places) for name, places in digits.items())
            rows.append([f"{drop_out:.0%}", *figures, f"{min(run['F1'] for run in runs):.4f}"])
    return MATCHING.format(budget=BUDGET, seeds=seeds, table=table(["Drop-outs", *digits, "Lowest F1"], rows))


def main() -> None:
    options = arguments(__doc__).parse_args()
    print(matching(options.data / "abt_buy", options.seeds))


if __name__ == "__main__":
    main()
