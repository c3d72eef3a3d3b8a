"""Merging real misspellings: each correct animal name is given by three workers, and each typo once."""

from collections import Counter, defaultdict
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from benchmarks.results import arguments, save, seeds_of, spread, table
from orchestrator.engines.crowdgather.queries import Query
from orchestrator.engines.crowdgather.resolution.checks import Check
from orchestrator.engines.crowdgather.spelling import fold
from orchestrator.inputs.tables import read_table
from orchestrator.jobs.base import Context
from orchestrator.jobs.gather.job import GatherJob
from orchestrator.jobs.gather.settings import GatherSettings
from orchestrator.questions import Answer, AnswerLog, Proposal, Question, Situation
from orchestrator.simulation.rehearsal import Rehearsal, rehearse
from orchestrator.simulation.voters import voters
from testbed.gather_baselines import NO_FEE

LIST_LENGTH = 20
CHECK_BUDGET, CHECK_ROUNDS = 10_000, 10


class Spellings:
    """The corrections, which are also the truth for the checks."""

    def __init__(self, data: Path) -> None:
        table = read_table(data / "free_lists" / "animal_spellings.csv", required=["correct", "typed"])
        self.pairs = list(zip(table.column("correct"), table.column("typed"), strict=True))
        self.names = sorted({correct for correct, _ in self.pairs})
        self.meanings = defaultdict(set, {name: {fold(name)} for name in self.names})
        for correct, typed in self.pairs:
            self.meanings[typed].add(fold(correct))

    def label(self, question: Question) -> int:
        check = Check.of(question)
        return int(check.other is None or bool(self.meanings[check.subject.name] & self.meanings[check.other.name]))

    def precision(self, question: Question) -> float:
        return 1.0

    def lists(self, job: GatherJob, seed: int) -> AnswerLog:
        rows = [*self.names * 3, *(typed for _, typed in self.pairs)]
        rows = [{"name": rows[at]} for at in np.random.default_rng(seed).permutation(len(rows))]
        lists = [rows[start : start + LIST_LENGTH] for start in range(0, len(rows), LIST_LENGTH)]
        ask = job.engine.query_space.question
        return AnswerLog(
            [
                Answer(ask(Query((), LIST_LENGTH), str(at)), f"w{at}", {"entities": entities, "no_more": False}, 1)
                for at, entities in enumerate(lists)
            ]
        )

    def score(self, job: GatherJob, log: AnswerLog) -> tuple[float, float, int]:
        """The shares of typos that end with the right name and with another, and the names wrongly joined."""
        entity_set = job.engine.entity_set(log)
        ends = {name: e.name for e in (*entity_set.entities, *entity_set.doubtful) for name in (e.name, *e.variants)}
        verdicts = Counter(
            "right" if fold(end) == fold(correct) else "alone" if fold(end) == fold(typed) else "wrong"
            for correct, typed in self.pairs
            for end in [ends.get(typed, typed)]
        )
        joined = sum(fold(ends[name]) != fold(name) for name in self.names)
        return verdicts["right"] / len(self.pairs), verdicts["wrong"] / len(self.pairs), joined


@dataclass(frozen=True)
class ChecksOnly:
    """The job, with the lists that it asks for taken out, since there is nobody to answer them."""

    job: GatherJob

    def propose(self, situation: Situation) -> Proposal:
        proposal = self.job.propose(situation)
        return replace(proposal, asks=[ask for ask in proposal.asks if ask.question.kind == "tuple"])


def measure(data: Path, seed: int, crowds: dict[str, float | None]) -> dict[str, tuple[float, float, int, float]]:
    """The score and the dollars spent on checks: unaided, and with each crowd's accuracy."""
    spellings, job = Spellings(data), GatherJob(GatherSettings(entity="animal"), Context(seed))
    start = Rehearsal(spellings.lists(job, seed), 0.0, 0)
    results = {"Unaided": (*spellings.score(job, start.log), 0.0)}
    for name, accuracy in crowds.items():
        crowd = voters(spellings, accuracy, seed)
        end = rehearse(ChecksOnly(job), crowd, CHECK_BUDGET, prices=NO_FEE, max_rounds=CHECK_ROUNDS, after=start)
        results[name] = (*spellings.score(job, end.log), end.spent / 100)
    return results


def main() -> None:
    options = arguments(__doc__).parse_args()
    crowds = {"Checks by flawless voters": 1, "Checks by voters at 0.9": 0.9, "Checks by the realistic crowd": None}
    results = [measure(options.data, seed, crowds) for seed in seeds_of(options)]
    rows = [
        [name, *(spread(column, 1) for column in (np.array([each[name] for each in results]) * [100, 100, 1, 1]).T)]
        for name in results[0]
    ]
    section = f"""## Real misspellings

`python -m benchmarks.gather.spellings --data DIR`, on the {len(Spellings(options.data).pairs):,} corrections of animal
names from SNAFU (Zemla, Cao, Mueller and Austerweil, 2020), over {options.seeds} seeds. Each correct name is given by
three workers and each typo once. The voters are simulated, and have up to ${CHECK_BUDGET // 100} and {CHECK_ROUNDS}
rounds. Some corrections are synonyms ("swine" for "pig"), which nothing here finds. The thresholds were set with this
file in view.

{table(["", "Right name, %", "Wrong name, %", "Correct names joined", "Spent, $"], rows)}"""
    save("gather.spellings", section=section)


if __name__ == "__main__":
    main()
