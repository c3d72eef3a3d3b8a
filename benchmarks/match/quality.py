"""What the match job gets for its answers on the public tables, from a recorded crowd and from simulated ones."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from benchmarks.results import PLENTY, arguments, save, seeds_of
from orchestrator.arrays import Ints
from orchestrator.jobs.base import Context
from orchestrator.jobs.match.job import MatchJob
from orchestrator.jobs.match.settings import MatchSettings
from orchestrator.questions import USUAL_PRICES, AnswerLog
from orchestrator.simulation.match import crowd, true_pairs
from orchestrator.simulation.rehearsal import rehearse
from orchestrator.simulation.settings import SimulationSettings

ROUNDS = 40
SHARES = (0, 1 / 16, 1 / 8, 1 / 4, 1 / 2, 1)  # of the answers allowed


@dataclass(frozen=True)
class Tables:
    name: str
    folder: str
    files: Sequence[str]
    encoding: str
    answers: int
    accuracy: float  # that of the CrowdGame paper's crowd, where it used the set

    def settings(self, data: Path, strategy: str = "adaptive") -> MatchSettings:
        paths = dict(zip(("left", "right"), (data / self.folder / file for file in self.files), strict=False))
        return MatchSettings(**paths, encoding=self.encoding, strategy=strategy)

    def truth(self, data: Path) -> Path:
        return data / self.folder / "truth.csv"


ABT_BUY = Tables("Abt-Buy", "abt_buy", ["Abt.csv", "Buy.csv"], "cp1252", 2_000, 0.9561)
AMAZON_GOOGLE = Tables("Amazon-Google", "amazon_google", ["Amazon.csv", "Google.csv"], "cp1252", 8_000, 0.9353)
CHICAGO = Tables("Chicago", "chicago_childcare", ["sites.csv"], "utf-8", 3_000, 0.95)
PUBLIC = ABT_BUY, AMAZON_GOOGLE, CHICAGO


def f1(job: MatchJob, log: AnswerLog, truth: Ints) -> float:
    """Of the exported matches."""
    rows = list(job.sheets(job.strategy.labelling(log), log)["matches.csv"].rows)
    found = job.tables.codes([row[0] for row in rows], [row[1] for row in rows])
    return 2 * int(np.isin(found, truth).sum()) / (len(found) + len(truth))


def play(tables: Tables, who: str, data: Path, seed: int, cache: Path) -> dict[str, list[float]]:
    """One campaign, scored along the way. The recorded crowd's is scored on the pairs that it was shown."""
    recorded = data / tables.folder / "recorded.csv" if who == "recorded" else None
    job = MatchJob(tables.settings(data), Context(seed, cache=cache, replay=recorded))
    accuracy, truth = tables.accuracy if who == "even" else None, true_pairs(job, tables.truth(data))
    if recorded:
        truth = np.intersect1d(truth, job.tables.pairs(job.tables.read(recorded)))
    workers = crowd(job, SimulationSettings(truth=tables.truth(data), accuracy=accuracy, recorded=recorded), seed)
    answers = rehearse(job, workers, PLENTY, max_answers=tables.answers, max_rounds=ROUNDS).log.answers
    parts = [answers[: int(share * tables.answers)] for share in SHARES]
    return {
        "answers": [len(part) for part in parts],
        "dollars": [sum(USUAL_PRICES.cost(each.question) for each in part) / 100 for part in parts],
        "score": [f1(job, AnswerLog(part), truth) for part in parts],
    }


def main() -> None:
    options = arguments(__doc__).parse_args()
    cases = [(ABT_BUY, "recorded"), *((tables, who) for who in ("realistic", "even") for tables in PUBLIC)]
    with TemporaryDirectory() as cache:
        results = [
            {"data": tables.name, "crowd": who, "accuracy": tables.accuracy, "allowed": tables.answers}
            | {"runs": [play(tables, who, options.data, seed, Path(cache)) for seed in seeds_of(options)]}
            for tables, who in cases
        ]
    save("match.quality", rounds=ROUNDS, cases=results)


if __name__ == "__main__":
    main()
