"""Gathering from recorded lists that people typed from memory (SNAFU), beside asking for plain lists."""

import csv
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.results import arguments, save, seeds_of
from orchestrator.engines.crowdgather.queries import Query
from orchestrator.engines.crowdgather.resolution.entities import EntitySet
from orchestrator.engines.crowdgather.spelling import fold
from orchestrator.inputs.tables import read_table
from orchestrator.jobs.gather.job import GatherJob
from orchestrator.questions import USUAL_PRICES
from orchestrator.simulation.recorded_lists import RecordedLists, recorded
from orchestrator.simulation.rehearsal import rehearse
from testbed.gather_baselines import Unwatched
from testbed.gather_domains import Case

DOLLARS, ROUNDS, LENGTH = (10, 25, 50, 100), 10, 20


def categories(data: Path, folder: Path) -> Iterator[tuple[Case, int]]:
    """Each with its number of names: all in the recording, typos included, apart from case and plurals."""
    source = read_table(data / "free_lists" / "lists.csv")
    rows = list(zip(*map(source.column, ("category", "worker", "list", "item")), strict=True))
    for category in sorted({row[0] for row in rows}):
        path, own = folder / f"{category}.csv", [row[1:] for row in rows if row[0] == category]
        with path.open("w", newline="", encoding="utf-8") as file:
            csv.writer(file).writerows([("worker", "list", "name"), *own])
        yield Case(category, path, {}), len({fold(row[-1]) for row in own})


def names_in(rows: EntitySet) -> int:
    return len({fold(entry.mention.name) for entity in rows.entities for _, entry in entity.entries})


def adaptive(job: GatherJob, crowd: RecordedLists, dollars: int) -> int:
    log = rehearse(Unwatched(job.engine), crowd, 100 * dollars, max_rounds=ROUNDS).log
    return names_in(job.engine.entity_set(log))


def plain(job: GatherJob, crowd: RecordedLists, dollars: int) -> int:
    """The names that the money buys in lists of one length, with nothing excluded."""
    query, space, names = Query((), LENGTH), job.engine.query_space, set[str]()
    for serial in range(int(100 * dollars / space.cost((), query.shape, USUAL_PRICES))):
        question = space.question(query, str(serial))
        rows = crowd.reply(next(crowd.arrivals([question])), question).value["entities"]
        names.update(fold(row["name"]) for row in rows)
    return len(names)


def measure(case: Case, seeds: range) -> dict[str, list[list[int]]]:
    found = {"ours": [], "plain": []}
    for seed in seeds:
        job = case.job(seed, prices="time")
        crowd = recorded(job, case.truth, seed)
        for name, method in zip(found, (adaptive, plain), strict=True):
            found[name].append([method(job, crowd, dollars) for dollars in DOLLARS])
    return found


def main() -> None:
    options = arguments(__doc__).parse_args()
    with TemporaryDirectory() as folder:
        found = {case.name: measure(case, seeds_of(options)) for case, _ in categories(options.data, Path(folder))}
    save("gather.recorded", dollars=DOLLARS, rounds=ROUNDS, length=LENGTH, categories=found)


if __name__ == "__main__":
    main()
