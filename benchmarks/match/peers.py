"""Matching with no crowd, beside dedupe with the same number of flawless labels and Splink with none."""

import re
from dataclasses import replace
from itertools import combinations
from pathlib import Path

import numpy as np

from benchmarks.crowds.cells import Played
from benchmarks.estimates.draws import labelled
from benchmarks.match.quality import ABT_BUY, CHICAGO, Tables, f1
from benchmarks.peers.environments import ask
from benchmarks.results import arguments, save, seeds_of
from orchestrator.engines.crowdgame.matching.records import pair_codes
from orchestrator.inputs.tables import read_table
from orchestrator.jobs.base import Context
from orchestrator.jobs.match.job import MatchJob
from orchestrator.questions import AnswerLog
from orchestrator.simulation.match import true_pairs

TURNS, DOUBTFUL, DRAWN = 5, 40, 20  # the labels from each of the review's queues in a turn
LABELS = TURNS * (DOUBTFUL + DRAWN)


def ours(tables: Tables, data: Path, seed: int) -> dict[str, float]:
    job, log = MatchJob(tables.settings(data), Context(seed)), AnswerLog()
    true = true_pairs(job, tables.truth(data))
    candidates = pair_codes(job.problem.left, job.problem.right, len(job.tables.ids))
    played, unaided = Played(job, np.isin(candidates, true).astype(int), 0, log), f1(job, log, true)
    for _ in range(TURNS):
        log = labelled(played, log, job.most_useful(log, DOUBTFUL))
        sample = job.draw_sample(log, DRAWN)
        log = labelled(played, replace(log, sample=[*log.sample, *sample]), (each.question for each in sample))
    return {"unaided": unaided, "labelled": f1(job, log, true)}


def records(path: Path, encoding: str, side: int) -> list[dict[str, str | None]]:
    """Cleaned for the peers: lower case, single spaces, None for blanks, and a product's model number picked out."""
    table, cleaned = read_table(path, encoding=encoding), []
    for name, *cells in table.rows:
        record = dict(zip(table.columns[1:], (" ".join(cell.lower().split()) or None for cell in cells), strict=True))
        if "name" in record:
            words = re.findall(r"\w+", re.sub(r"(?<=\w)[-/](?=\w)", "", record["name"]))
            codes = [word for word in words if re.search(r"\d", word) and len(word) > 3]
            record["model"] = max(reversed(codes), key=len, default=None)
        cleaned.append({"id": f"{side}:{name}", **record})
    return cleaned


def best_f1(by_threshold: list[list[list[str]]], truth: list[list[str]]) -> float:
    """At the threshold that turns out best, which favours the peer."""
    true = set(map(frozenset, truth))
    founds = ({frozenset(pair) for ids in clusters for pair in combinations(ids, 2)} for clusters in by_threshold)
    return max(2 * len(found & true) / (len(found) + len(true)) for found in founds)


def compare(tables: Tables, data: Path, seed: int) -> dict[str, float]:
    sides = [records(data / tables.folder / file, tables.encoding, side) for side, file in enumerate(tables.files)]
    truth = [[f"0:{left}", f"{len(sides) - 1}:{right}"] for left, right in read_table(tables.truth(data)).rows]
    return ours(tables, data, seed) | {
        "splink": best_f1(ask("splink", {"tables": sides, "seed": seed}), truth),
        "dedupe": best_f1(ask("dedupe", {"tables": sides, "seed": seed, "truth": truth, "labels": LABELS}), truth),
    }


def main() -> None:
    options = arguments(__doc__).parse_args()
    runs = {each.name: [compare(each, options.data, seed) for seed in seeds_of(options)] for each in (ABT_BUY, CHICAGO)}
    save("match.peers", labels=LABELS, runs=runs)


if __name__ == "__main__":
    main()
