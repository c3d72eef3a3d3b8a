"""How often the intervals hold, how wide they are, and what the owner's labels teach."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from benchmarks.crowds.cells import Cell, Played, play
from benchmarks.estimates.draws import LABELS, Record, review_of, reviewed, true_figures
from benchmarks.label.quality import Case
from benchmarks.peers.environments import ask
from benchmarks.results import PLENTY, arguments, save, table
from orchestrator.jobs.base import Context
from orchestrator.jobs.label.job import LabelJob
from orchestrator.simulation import label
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
DRAWS, REFITS = 100, 5  # reviews for each seed: with the predictions held fixed, and with the whole pipeline
FIGURES = "accuracy", "precision", "recall", "share", "matches"


def text(name: str, data: Path) -> Played:
    folder = data / "texts" / name
    recording = folder / "recorded.csv"
    job = LabelJob(Case(name, TEXTS[name]).settings(data), Context(replay=recording))
    log = rehearse(job, label.recorded(job, recording), PLENTY, max_answers=TEXTS[name], max_rounds=12).log
    return Played(job, job.items.pooled(label.true_labels(job, folder / "truth.csv")).clip(0), 0, log)


def campaigns(data: Path) -> Iterator[tuple[str, Played]]:
    yield from ((name, text(name, data)) for name in TEXTS)
    yield "Abt-Buy", play(Cell("Abt-Buy", "recorded"), data, 1, 1_000)
    yield from ((str(cell), play(cell, data, 1, 400)) for cell in CELLS)


def shares(played: Played, record: Record, draws: int) -> dict[str, dict[str, float]]:
    """Intervals for the share of yes. The peers have our predictions, and a simple random sample as large."""
    rows = played.job.items.tuple_of
    truth, chance = played.truth[rows], played.job.strategy.labelling(played.log).probability[rows]
    found = {"ours": {"width": record.width("share"), "held": record.held("share")}}
    for method, bounds in ask("ppi", {"truth": truth, "chance": chance, "labels": LABELS, "draws": draws}).items():
        low, high = np.transpose(bounds)
        found[method] = {"width": np.mean(high - low), "held": np.mean((low <= truth.mean()) & (truth.mean() <= high))}
    return found


def row(name: str, record: Record) -> list[str]:
    cells = {each: f"{record.held(each):.0%}, {record.width(each):.3g}" for each in record.rows}
    return [name, *(cells.get(each, "") for each in FIGURES)]


def main() -> None:
    options = arguments(__doc__).parse_args()
    draws, refits = DRAWS * options.seeds, REFITS * options.seeds
    games, unchecked, first = dict(campaigns(options.data)), [], {}
    records = {name: reviewed(played, draws, refit=False) for name, played in games.items()}
    for name, played in games.items():
        before = review_of(played, played.log)
        first[name], claimed = true_figures(played, before), played.job.estimates(before.figures())
        true = first[name]
        unchecked += [each.low <= round(true[key], 4) <= each.high for key, each in claimed.items() if key in true]
    taught = reviewed(games["cause"], refits, refit=True)  # where the labels teach most
    rows = [*(row(name, record) for name, record in records.items()), row("cause, whole pipeline", taught)]
    section = f"""## How often the intervals held

`python -m benchmarks.estimates.quality --data DIR`. Each row is one campaign, reviewed {draws} times by a flawless
owner with {LABELS} labels. A cell gives how often the 90% interval held, and its mean width. `cause`, `book` and
Abt-Buy have their recorded crowds, and the others are cells of the [grid of crowds](../scoreboard.md#the-worst-case).
The predictions are held fixed, except in the last row, where the labels teach and the predictions are cross-fitted,
over only {refits} reviews. Recall and matches are among the candidates.

{table(["Campaign", *map(str.title, FIGURES)], rows)}

Before any review, the `model` intervals held for {np.mean(unchecked):.0%} of the {len(unchecked)} figures.
Their allowances were chosen on these campaigns."""
    save(
        "estimates.quality",
        section=section,
        **{"labels": LABELS, "draws": draws, "refits": refits, "campaigns": len(games)},
        held=[record.held(each) for record in records.values() for each in record.rows],
        shares={name: shares(games[name], records[name], draws) for name in TEXTS},
        taught={"answers": len(games["cause"].log.answers), "before": first["cause"]["f1"], "after": taught.f1}
        | {"held": min(map(taught.held, taught.rows))},
    )


if __name__ == "__main__":
    main()
