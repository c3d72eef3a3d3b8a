"""What the match job's `adaptive` strategy gets for its answers, on public and on generated tables."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from statistics import mean, median
from tempfile import TemporaryDirectory

import numpy as np

from benchmarks.results import arguments, publish, spread, table
from orchestrator.jobs.base import Context
from orchestrator.jobs.match.job import MatchJob
from orchestrator.jobs.match.settings import MatchSettings
from orchestrator.questions import AnswerLog, Estimate
from orchestrator.simulation.match import crowd, true_pairs
from orchestrator.simulation.rehearsal import rehearse
from orchestrator.simulation.settings import SimulationSettings
from testbed.generated_records import SHAPES, generate

ROUNDS, MORE_ROUNDS = 40, 8
SHARES = (0, 1 / 16, 1 / 8, 1 / 4, 1 / 2, 1, 2)  # of the target's answers
PLENTY = 10**8  # cents: the answers are the cap


@dataclass(frozen=True)
class Case:
    name: str
    folder: Path
    settings: MatchSettings
    answers: int
    accuracy: float | None = None  # None: the realistic crowd
    recorded: Path | None = None
    target: float | None = None

    @property
    def title(self) -> str:
        who = "recorded" if self.recorded else f"accuracy {self.accuracy}" if self.accuracy else "realistic"
        return f"{self.name}, {who}"


@dataclass(frozen=True)
class Score:
    actual: dict[str, float]  # precision and recall
    estimates: dict[str, Estimate]
    f1: float


class Run:
    """One campaign, played to the case's number of answers."""

    def __init__(self, case: Case, seed: int, cache: Path) -> None:
        self.case = case
        self.job = MatchJob(case.settings, Context(seed, cache=cache, replay=case.recorded))
        simulation = SimulationSettings(truth=case.folder / "truth.csv", accuracy=case.accuracy, recorded=case.recorded)
        self.crowd, self.truth = crowd(self.job, simulation, seed), true_pairs(self.job, case.folder / "truth.csv")
        if case.recorded:
            self.truth = np.intersect1d(self.truth, self.job.tables.pairs(self.job.tables.read(case.recorded)))
        self.played = rehearse(self.job, self.crowd, PLENTY, max_answers=case.answers, max_rounds=ROUNDS)
        self.result = self.score(self.played.log)

    def score(self, log: AnswerLog) -> Score:
        """Of the exported matches, against all true pairs."""
        labelling = self.job.strategy.labelling(log)
        rows = list(self.job.sheets(labelling)["matches.csv"].rows)
        found = self.job.tables.codes([row[0] for row in rows], [row[1] for row in rows])
        right = int(np.isin(found, self.truth).sum())
        actual = {"precision": right / max(1, len(found)), "recall": right / len(self.truth)}
        estimates = dict(self.job.summary(labelling, log).estimates)
        return Score(actual, estimates, 2 * right / (len(found) + len(self.truth)))

    def curve(self) -> list[float]:
        """F1 along the way, and after the campaign is given as many answers again."""
        budget = self.case.answers
        rounds = self.played.rounds + MORE_ROUNDS
        longer = rehearse(self.job, self.crowd, PLENTY, max_answers=2 * budget, max_rounds=rounds, after=self.played)
        return [self.score(AnswerLog(longer.log.answers[: int(share * budget)])).f1 for share in SHARES]


def public(data: Path) -> list[Case]:
    def case(
        name: str, folder: str, files: Sequence[str], answers: int, accuracy: float, target: float, **keys: str
    ) -> Case:
        paths = dict(zip(("left", "right"), (data / folder / file for file in files), strict=False))
        return Case(name, data / folder, MatchSettings(**paths, **keys), answers, accuracy, target=target)

    even = [
        case("Abt-Buy", "abt_buy", ["Abt.csv", "Buy.csv"], 2_000, 0.9561, 0.99, encoding="cp1252"),
        case("Amazon-Google", "amazon_google", ["Amazon.csv", "Google.csv"], 16_000, 0.9353, 0.975, encoding="cp1252"),
        case("Chicago childcare", "chicago_childcare", ["sites.csv"], 3_000, 0.95, 0.975),
    ]
    recorded = replace(even[0], answers=1_000, recorded=data / "abt_buy" / "recorded.csv", target=0.975)
    thrifty = replace(even[1], name="Amazon-Google on a quarter", answers=4_000)
    return [*even, thrifty, recorded, *(replace(each, accuracy=None, target=None) for each in even)]


def generated(folder: Path) -> Iterator[Case]:
    for name, shape in SHAPES.items():
        generate(place := folder / name, shape)
        right = place / "right.csv" if len(shape.copies[0]) == 2 else None
        yield Case(name, place, MatchSettings(left=place / "left.csv", right=right), 1_000, 0.95)


def f1(runs: Sequence[Run]) -> str:
    return spread([run.result.f1 for run in runs])


def bought(runs: Sequence[Run], kind: str | None = None) -> str:
    counts = [sum(kind in (None, answer.question.kind) for answer in run.played.log.answers) for run in runs]
    return f"{mean(counts):,.0f}"


def coverage(runs: Sequence[Run]) -> Iterator[str]:
    for name in ("precision", "recall"):
        results = [(run.result.actual[name], run.result.estimates[name]) for run in runs]
        yield f"{sum(guess.low <= actual <= guess.high for actual, guess in results)} of {len(runs)}"
        yield f"{median(guess.high - guess.low for _, guess in results):.3f}"


def report(data: Path, seeds: int, scratch: Path) -> str:
    results, curves, intervals, everything = [], [], [], []
    for case in public(data):
        runs = [Run(case, seed, scratch) for seed in range(seeds)]
        curve = np.mean([run.curve() for run in runs], axis=0)
        paper = Run(replace(case, settings=case.settings.model_copy(update={"strategy": "paper"})), 0, scratch)
        dollars = f"${mean(run.played.spent for run in runs) / 100:,.0f}"
        target = case.target or 1 - (1 - curve[0]) * 2 / 3
        results.append(
            [
                case.title,
                f"{case.answers:,}",
                f"{target:.3f}",
                f1(runs),
                bought(runs),
                dollars,
                f"{curve[0]:.3f}",
                f1([paper]),
            ]
        )
        fall = (np.maximum.accumulate(curve) - curve).max()
        curves.append([case.title, *(f"{value:.3f}" for value in (*curve, fall))])
        intervals.append([case.title, *coverage(runs)])
        everything += runs
    shapes = []
    for case in generated(scratch):
        even, realistic = Run(case, 0, scratch), Run(replace(case, accuracy=None), 0, scratch)
        shapes.append([case.name, f"{even.score(AnswerLog()).f1:.3f}", f1([even]), f1([realistic])])
    return SECTION.format(
        seeds=seeds,
        results=table(
            ("Data and crowd", "Answers allowed", "Target", "F1", "Answers bought", "Cost", "No answers", "`paper`"),
            results,
        ),
        curves=table(("Data and crowd", "0", "1/16", "1/8", "1/4", "1/2", "1", "2", "Largest fall"), curves),
        intervals=table(
            ("Data and crowd", "Precision covered", "Median width", "Recall covered", "Median width"),
            [*intervals, ["All", *coverage(everything)]],
        ),
        shapes=table(("Shape", "No answers", "Accuracy 0.95", "Realistic crowd"), shapes),
    )


SECTION = """
## Matching

`python -m benchmarks.match.quality --data DIR`

F1 of the exported matches against all true pairs, candidates or not; with the recorded crowd, against the recorded
pairs. Default settings, at most 40 rounds, mean and standard deviation of {seeds} seeds. The recorded crowd is real
MTurk workers' answers, and the others are simulated. The engine plays against the crowd with no marketplace in
between, and a pair costs 4 cents: 10 seconds at $12 an hour, and a 20% fee. With the realistic crowd, the target is
two thirds of the error with no answers. `paper` has the same answers to spend (one seed), and labels whatever it
can't reach with our pair model; in one table, each of its wrong matches also joins two whole clusters. The defaults
were developed on these three sets and on the generated shapes below.

{results}

The recorded crowd adds nothing: given how alike two records look, its answers say almost nothing of whether they
match. The strategy finds that out and stops buying them, so the figure there is the model's own.

### More money

Mean F1 after each share of the answers allowed. For the last share, the same campaign carries on for 8 more rounds.

{curves}

### The 90% intervals

At the end of the runs above, against precision and recall over all true pairs. The recall interval does not claim to
cover matches that never became candidates.

{intervals}

### Other shapes

Generated tables (testbed/generated_records.py), 1,000 answers, one seed.

{shapes}
"""


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("--seeds", type=int, default=5)
    options = parser.parse_args()
    if options.data is None:
        parser.error("--data is needed")
    with TemporaryDirectory() as scratch:
        publish("match", report(options.data, options.seeds, Path(scratch)), write=options.write)


if __name__ == "__main__":
    main()
