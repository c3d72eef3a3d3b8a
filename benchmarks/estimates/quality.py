"""How often the intervals hold, how wide they are, and what the owner's labels teach."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
from ppi_py import classical_mean_ci, ppi_mean_ci

from benchmarks.crowds.cells import PLENTY, Cell, Played, play
from benchmarks.estimates.draws import LABELS, Record, labelled, review_of, reviewed, true_figures
from benchmarks.results import arguments, publish, spread, table
from orchestrator.engines.crowdgame.matching.records import pair_codes
from orchestrator.jobs.base import Context
from orchestrator.jobs.label.job import LabelJob
from orchestrator.jobs.label.settings import LabelSettings
from orchestrator.jobs.match.job import MatchJob
from orchestrator.jobs.match.settings import MatchSettings
from orchestrator.questions import AnswerLog
from orchestrator.simulation import label, match
from orchestrator.simulation.rehearsal import rehearse

TEXTS = {"cause": 3_000, "book": 1_000}  # answers
CELLS = (
    Cell("Spouse 1%", "leans to no"),
    Cell("Spouse 1%", "leans to yes"),
    Cell("Spouse 0%", "shares no errors"),
    Cell("Spouse 8%", "shares all errors"),
    Cell("Spouse 50%", "rte"),
    Cell("Spouse 100%", "leans to no"),
    Cell("linking", "follows likeness"),
    Cell("linking", "one coder who misses"),
    Cell("duplicates", "leans to yes"),
    Cell("duplicates", "follows likeness"),
    Cell("duplicates", "shares all errors"),
    Cell("linking", "leans to yes"),
    Cell("no matches", "leans to yes"),
)
SOLO = {"Abt-Buy": ("abt_buy", "Abt.csv", "Buy.csv"), "Chicago": ("chicago_childcare", "sites.csv")}
DEDUPE = {"Abt-Buy": 0.815, "Chicago": 0.965}
TURNS, DRAWN, DOUBTFUL = 5, 20, 40  # when alone: the labels from each queue in a turn
FIGURES = "accuracy", "precision", "recall", "share", "matches"


def text(name: str, data: Path) -> Played:
    folder = data / "texts" / name
    question, recording = (folder / "question.txt").read_text(encoding="utf-8").strip(), folder / "recorded.csv"
    job = LabelJob(LabelSettings(items=folder / "items.csv", question=question), Context(replay=recording))
    log = rehearse(job, label.recorded(job, recording), PLENTY, max_answers=TEXTS[name], max_rounds=12).log
    return Played(job, job.items.pooled(label.true_labels(job, folder / "truth.csv")).clip(0), 0, log)


def campaigns(data: Path) -> Iterator[tuple[str, Played]]:
    yield from ((name, text(name, data)) for name in TEXTS)
    yield "Abt-Buy", play(Cell("Abt-Buy", "recorded"), data, 1, 1_000)
    yield from ((str(cell), play(cell, data, 1, 400)) for cell in CELLS)


def others(played: Played, draws: int) -> tuple[float, float]:
    """The mean widths for the share from a simple random sample: by PPI++, and by its labels alone."""
    rows = played.job.items.tuple_of
    truth, chance = played.truth[rows].astype(float), played.job.strategy.labelling(played.log).probability[rows]
    widths = []
    for seed in range(draws):
        sample, rest = np.split(np.random.default_rng(seed).permutation(len(rows)), [LABELS])
        powered = ppi_mean_ci(truth[sample], chance[sample], chance[rest], alpha=0.1)
        widths.append([np.ptp(np.ravel(each)) for each in (powered, classical_mean_ci(truth[sample], alpha=0.1))])
    return tuple(np.mean(widths, axis=0))


def solo(name: str, data: Path) -> float:
    folder, *sides = SOLO[name]
    tables = {key: data / folder / side for key, side in zip(("left", "right"), sides, strict=False)}
    job = MatchJob(MatchSettings(**tables, encoding="cp1252" if len(sides) > 1 else "utf-8"), Context())
    true, log = match.true_pairs(job, data / folder / "truth.csv"), AnswerLog()
    candidates = pair_codes(job.problem.left, job.problem.right, len(job.tables.ids))
    played = Played(job, np.isin(candidates, true).astype(int), 0, log)
    for _ in range(TURNS):
        log = labelled(played, log, job.most_useful(log, DOUBTFUL))
        sample = job.draw_sample(log, DRAWN)
        log = labelled(played, replace(log, sample=[*log.sample, *sample]), (each.question for each in sample))
    lefts, rights, *_ = zip(*job.sheets(job.strategy.labelling(log), log)["matches.csv"].rows, strict=True)
    return 2 * np.isin(job.tables.codes(lefts, rights), true).sum() / (len(lefts) + len(true))


def row(name: str, record: Record) -> list[str]:
    cells = {each: f"{record.held(each):.1%}, {record.width(each):.3g}" for each in record.rows}
    return [name, *(cells.get(each, "") for each in FIGURES), f"{record.faultless / len(record.f1):.0%}"]


def report(data: Path, draws: int, refits: int) -> str:
    rows, widths, taught, unchecked, first = [], [], {}, [], {}
    for name, played in campaigns(data):
        record, before = reviewed(played, draws, refit=False), review_of(played, played.log)
        true, claimed = true_figures(played, before), played.job.estimates(before.figures())
        unchecked += [each.low <= round(true[key], 4) <= each.high for key, each in claimed.items() if key in true]
        rows.append(row(name, record))
        if name in TEXTS:
            widths.append([name, *(f"{each:.3f}" for each in (record.width("share"), *others(played, draws)))])
        if name == "cause":  # where the labels teach most
            taught[name], first[name] = reviewed(played, refits, refit=True), true["f1"]
    columns, cause = ["Campaign", *map(str.title, FIGURES), "No error seen"], taught["cause"]
    alone = " and ".join(f"{solo(name, data):.3f} on {name} (dedupe: {DEDUPE[name]})" for name in SOLO)
    return f"""
## Estimates from the owner's sample

`python -m benchmarks.estimates.quality --data DIR`. Each row is one campaign, reviewed {draws} times by a flawless
owner with {LABELS} labels. A cell gives how often the 90% interval held, and its mean width; the target is 87%.
`cause` (at most {TEXTS["cause"]:,} answers), `book` and Abt-Buy ({TEXTS["book"]:,}) are whole, with their recorded
crowds. The others are {len(CELLS)} cells of the grid of crowds, with 400 answers. **The predictions are held fixed**
in this table: the labels don't teach. Recall and matches are among the candidates.

{table(columns, rows)}

The share's mean width, beside that of PPI++ from `ppi-python` on the same predictions and a simple random sample:

{table(["Campaign", "Ours", "PPI++", "Labels alone"], widths)}

With the whole pipeline, in which the labels teach and the predictions are cross-fitted, over only {refits} draws:

{table(columns, (row(name, record) for name, record in taught.items()))}

There, F1 on `cause` rises from {first["cause"]:.3f} to {spread(cause.f1)}; the target is 0.50. The mean errors of
its estimates are {", ".join(f"{cause.bias(each):+.3f} for {each}" for each in FIGURES[:4])}.
Before any review, the `model` intervals held for {np.mean(unchecked):.0%} of the {len(unchecked)} figures.
Their allowances were chosen on these campaigns.

**Alone,** with {TURNS * DOUBTFUL} flawless labels from the doubtful queue and {TURNS * DRAWN} from the sample, in
{TURNS} turns and with one seed, F1 is {alone}.
The target is half of dedupe's error.
"""


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("--draws", type=int, default=200)
    parser.add_argument("--refits", type=int, default=20, help="draws on which to run the whole pipeline")
    options = parser.parse_args()
    publish("estimates", report(options.data, options.draws, options.refits), write=options.write)


if __name__ == "__main__":
    main()
