"""CrowdGame as published, on Spouse, and on Abt-Buy as a whole campaign through boto3, the market and SQLite."""

import csv
import time
from collections import Counter
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.label.quality import ROUNDS, SPOUSE, Run
from benchmarks.results import arguments, save, seeds_of, spread, table
from orchestrator import Campaign

CAMPAIGN = """
name = "abt-buy"
budget = "10000.00"
max_answers = 79143
seed = {seed}

[match]
left = '{folder}/Abt.csv'
right = '{folder}/Buy.csv'
encoding = "cp1252"
strategy = "paper"

[simulation]
truth = '{folder}/truth.csv'
accuracy = 0.9561
"""
COLUMNS = ("", "Precision", "Recall", "F1", "Answers", "On rules", "Rounds", "Spent", "Processor time")
PUBLISHED = ("The paper", "0.969", "0.951", "0.960", "79,143", "", "", "", "")
PUBLISHED_SPOUSE = 0.712, 5_529  # F1, answers


def rows(path: Path) -> list[dict[str, str]]:
    with path.open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def run(folder: Path, seed: int, scratch: Path) -> tuple[list[str], str]:
    """A row of figures, and what the errors were due to."""
    path = scratch / "campaign.toml"
    path.write_text(CAMPAIGN.format(folder=folder.resolve(), seed=seed), encoding="utf-8")
    campaign, started = Campaign(path, state=scratch / "state"), time.process_time()
    status = campaign.run()
    campaign.export(scratch / "out")
    seconds = time.process_time() - started
    truth = {tuple(row.values())[:2] for row in rows(folder / "truth.csv")}
    found = {(row["left_id"], row["right_id"]): row["source"] for row in rows(scratch / "out" / "matches.csv")}
    right = len(truth & found.keys())
    scores = right / len(found), right / len(truth), 2 * right / (len(found) + len(truth))
    on_rules = sum(row["kind"] == "rule" for row in rows(scratch / "out" / "answers.csv"))
    counts = [f"{count:,}" for count in (status.answers, on_rules, status.rounds)]
    rules = Counter(row["status"] for row in rows(scratch / "out" / "rules.csv"))
    wrong = Counter(source for pair, source in found.items() if pair not in truth)
    story = (
        f"It ended with {status.summary.headline}. Of the rules put to the crowd, {rules['accepted']:,} were "
        f"accepted, {rules['refuted']:,} refuted and {rules['rejected']:,} rejected. It missed {len(truth) - right} "
        f"true pairs and gave {wrong.total()} false ones, {wrong['crowd']} of them by a wrong majority."
    )
    return ["Ours", *(f"{score:.3f}" for score in scores), *counts, f"${status.spent:,}", f"{seconds:.0f} s"], story


def main() -> None:
    options = arguments(__doc__).parse_args()
    published, answers = PUBLISHED_SPOUSE
    with TemporaryDirectory() as scratch:
        figures, story = run(options.data / "abt_buy", 1, Path(scratch))
        case = replace(SPOUSE, answers=answers, strategy="paper")
        spouse = [Run(case, options.data, seed, Path(scratch)).ours((ROUNDS,)) for seed in seeds_of(options)]
    section = f"""
## Replication: whole campaigns

`python -m benchmarks.crowdgame.paper --data DIR`, with `strategy = "paper"`.

**Abt-Buy.** One campaign (seed 1) through boto3 and the embedded market, with simulated workers of accuracy 0.9561 and
a majority of three. It is scored on all true pairs, and so is the paper's row.

{table(COLUMNS, [figures, PUBLISHED])}

{story}

The runs differ in their candidates: the paper starts from 228,805 pairs, most of them plain non-matches that a few
rules remove, and ours from each record's nearest neighbours, so our rules have fewer easy pairs to cover. The paper's
workers were also real on every true match, while ours all err at the same rate.

**Spouse.** With {answers:,} answers in {ROUNDS} rounds from simulated workers of accuracy {case.accuracy}, F1 is
{spread([each["score"][0] for each in spouse])} over {options.seeds} seeds, and the paper reports {published}. Ours
differs: Phase II asks the likeliest items first, and our regression labels the items that the budget doesn't reach.
"""
    save("crowdgame.paper", section=section)


if __name__ == "__main__":
    main()
