"""What the label job gets for its answers on the Spouse relation."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from statistics import mean, median
from tempfile import TemporaryDirectory

import numpy as np

from benchmarks.results import arguments, publish, spread, table
from orchestrator.jobs.base import Context
from orchestrator.jobs.label.job import LabelJob
from orchestrator.jobs.label.settings import LabelSettings
from orchestrator.questions import Answer, AnswerLog, Estimate
from orchestrator.simulation.crowd import Crowd
from orchestrator.simulation.label import crowd, true_labels
from orchestrator.simulation.rehearsal import USUAL_PRICES, rehearse
from orchestrator.simulation.settings import SimulationSettings

QUESTION = "Does this say that {{ subject }} and {{ object }} are married?"
ACCURACY = 0.9905  # the paper's crowd
BUDGETS = (250, 1_000, 2_500, 5_529)  # answers
ROUNDS = 40
PLENTY = 10**8  # cents: the answers are the cap

Buyer = Callable[[LabelJob, Crowd, int, int], AnswerLog]


@dataclass(frozen=True)
class Score:
    f1: float
    answers: int
    dollars: float
    actual: dict[str, float]  # precision and recall
    estimates: dict[str, Estimate]


def spouse(data: Path, strategy: str) -> LabelSettings:
    return LabelSettings(items=data / "spouse" / "items.csv", question=QUESTION, strategy=strategy)


def by_strategy(job: LabelJob, workers: Crowd, answers: int, _seed: int) -> AnswerLog:
    return rehearse(job, workers, PLENTY, max_answers=answers, max_rounds=ROUNDS).log


def at_random(job: LabelJob, workers: Crowd, answers: int, seed: int) -> AnswerLog:
    """One answer on each item in a random order, and second answers only when all have had one."""
    log, order = [], np.random.default_rng(seed).permutation(job.problem.size).tolist()
    for turn in range(answers):
        lap, at = divmod(turn, len(order))
        question = job.problem.question(order[at])
        worker = next(islice(workers.arrivals([question]), lap, None))
        log.append(Answer(question, worker, workers.reply(worker, question).value, 1))
    return AnswerLog(log)


def score(settings: LabelSettings, buy: Buyer, accuracy: float | None, answers: int, seed: int, cache: Path) -> Score:
    job, truth_file = LabelJob(settings, Context(seed, cache=cache)), settings.items.with_name("truth.csv")
    log = buy(job, crowd(job, SimulationSettings(truth=truth_file, accuracy=accuracy), seed), answers, seed)
    labelling = job.strategy.labelling(log)
    found, truth = np.array([row[1] for row in job.sheets(labelling)["labels.csv"].rows]), true_labels(job, truth_file)
    right = int(found @ truth)
    return Score(
        2 * right / int(found.sum() + truth.sum()),
        len(log.answers),
        sum(USUAL_PRICES.cost(answer.question) for answer in log.answers) / 100,
        {"precision": right / max(1, found.sum()), "recall": right / truth.sum()},
        dict(job.summary(labelling, log).estimates),
    )


def intervals(scores: Sequence[Score], name: str) -> str:
    pairs = [(each.actual[name], each.estimates[name]) for each in scores]
    inside = sum(guess.low <= actual <= guess.high for actual, guess in pairs)
    width = median(guess.high - guess.low for _, guess in pairs)
    return f"the true {name} in {inside} of {len(pairs)}, with a median width of {width:.2f}"


def report(data: Path, seeds: int, cache: Path) -> str:
    results = {
        (who, name): [
            [score(spouse(data, strategy), buy, accuracy, answers, seed, cache) for seed in range(1, seeds + 1)]
            for answers in BUDGETS
        ]
        for who, accuracy in ((f"Accuracy {ACCURACY}", ACCURACY), ("Realistic", None))
        for name, strategy, buy in (
            ("`adaptive`", "adaptive", by_strategy),
            ("`paper`", "paper", by_strategy),
            ("Random items", "adaptive", at_random),
        )
    }
    rows = [[*key, *(spread([each.f1 for each in runs]) for runs in budgets)] for key, budgets in results.items()]
    even, realistic = (budgets for (_, name), budgets in results.items() if name == "`adaptive`")
    costs = "; ".join(
        f"{mean(each.answers for each in runs):,.0f} for ${mean(each.dollars for each in runs):,.0f}" for runs in even
    )
    adaptive = [each for runs in even + realistic for each in runs]
    return f"""
## Labelling: Spouse

`python -m benchmarks.label.quality --data DIR`.
F1 over all 5,279 items, against the cap on answers: the mean and standard
deviation of {seeds} seeds, each budget a campaign of its own, in at most {ROUNDS} rounds, with no `known` labels. Both
crowds are simulated, and answer without a marketplace. "Random items" gives one answer to items drawn at random, and
lets the same model label the rest. The targets for `adaptive` at accuracy {ACCURACY} are 0.85 with 1,000 answers and
0.93 with 2,500. The paper reports 0.712 with 5,529.

{table(["Crowd", "Method", *(f"{answers:,}" for answers in BUDGETS)], rows)}

At accuracy {ACCURACY} and $12 an hour plus a 20% fee, `adaptive` bought these answers: {costs}. Over all its runs, the
90% intervals held {intervals(adaptive, "precision")}, and {intervals(adaptive, "recall")}.

Our `paper` differs from the paper's own run: Phase II asks the likeliest items first, and the items that the budget
doesn't reach are labelled by the regression. The model's settings were chosen on Spouse and on three sets of plain
text, so another real relation has not been measured.
"""


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("--seeds", type=int, default=5)
    options = parser.parse_args()
    with TemporaryDirectory() as cache:
        publish("label", report(options.data, options.seeds, Path(cache)), write=options.write)


if __name__ == "__main__":
    main()
