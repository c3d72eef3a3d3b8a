"""What the label job gets for its answers, beside the baseline, which has the same crowd and embeddings."""

from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from sklearn.metrics import accuracy_score, f1_score

from benchmarks.label.baseline import baseline
from benchmarks.results import PLENTY, arguments, save, seeds_of
from orchestrator.arrays import Ints
from orchestrator.inputs.tables import read_table
from orchestrator.jobs.base import Context
from orchestrator.jobs.label.job import LabelJob
from orchestrator.jobs.label.pretrained import DEFAULT_MODEL
from orchestrator.jobs.label.settings import LabelSettings
from orchestrator.jobs.label.vectors import Embedder
from orchestrator.questions import USUAL_PRICES, AnswerLog, Opinion
from orchestrator.simulation.label import crowd, true_labels
from orchestrator.simulation.rehearsal import FRESH, rehearse
from orchestrator.simulation.settings import SimulationSettings

QUESTION = "Does this say that {{ subject }} and {{ object }} are married?"
PAPER_ACCURACY = 0.9905  # of the CrowdGame paper's crowd on Spouse
ROUNDS = 20
CHECKPOINTS = (2, 5, 10, 15, 20)  # twentieths of the answers allowed


@dataclass(frozen=True)
class Case:
    name: str
    answers: int
    crowd: str = "even"  # or recorded, or realistic
    accuracy: float = 0.9
    machine: bool = False  # whether both methods get a language model's recorded labels
    strategy: str = "adaptive"

    def settings(self, data: Path) -> LabelSettings:
        if self.name == "Spouse":
            return LabelSettings(items=data / "spouse" / "items.csv", question=QUESTION, strategy=self.strategy)
        folder = data / "texts" / self.name
        codebook, question = folder / "codebook.csv", (folder / "question.txt").read_text(encoding="utf-8").strip()
        return LabelSettings(
            items=folder / "items.csv", question=question, codebook=codebook if codebook.exists() else None
        )


SPOUSE = Case("Spouse", 1_000, accuracy=PAPER_ACCURACY)
CASES = (
    Case("book", 200, "recorded"),
    Case("cause", 800, "recorded"),
    Case("emotion", 600),
    Case("banking", 600),
    *(Case(name, 200, machine=machine) for name in ("stance", "feelings") for machine in (False, True)),
    replace(SPOUSE, crowd="realistic"),
    SPOUSE,
)


class Run:
    """One case and seed. Scores are over all rows, asked or not: F1 for yes or no, and otherwise accuracy."""

    def __init__(self, case: Case, data: Path, seed: int, cache: Path) -> None:
        settings = case.settings(data)
        recorded = settings.items.with_name("recorded.csv") if case.crowd == "recorded" else None
        truth, context = settings.items.with_name("truth.csv"), Context(seed, cache=cache, replay=recorded)
        self.case, self.seed, self.job = case, seed, LabelJob(settings, context)
        accuracy = case.accuracy if case.crowd == "even" else None
        self.crowd = crowd(self.job, SimulationSettings(truth=truth, accuracy=accuracy, recorded=recorded), seed)
        self.truth, self.classes = true_labels(self.job, truth), self.job.problem.classes
        self.embedder = Embedder(settings.model_copy(update={"embeddings": DEFAULT_MODEL}), context, self.job.items)
        self.machine = self._recorded_labels(settings.items.with_name("machine.csv")) if case.machine else None

    def score(self, labels: Ints) -> float:
        measure = f1_score if len(self.classes) == 2 else accuracy_score
        return float(measure(self.truth, labels[self.job.items.tuple_of]))

    def ours(self, checkpoints: tuple[int, ...] = CHECKPOINTS) -> dict[str, list[float]]:
        job, allowed, start = self.job, self.case.answers, FRESH
        if self.machine is not None:
            opinions = {job.problem.question(at): Opinion(self.classes[said]) for at, said in enumerate(self.machine)}
            start = replace(FRESH, log=AnswerLog(machines={"machine": opinions}))
        log = rehearse(job, self.crowd, PLENTY, max_answers=allowed, max_rounds=ROUNDS, after=start).log
        logs = [replace(log, answers=log.answers[: allowed * each // ROUNDS]) for each in checkpoints]
        return {
            "answers": [len(each.answers) for each in logs],
            "dollars": [sum(USUAL_PRICES.cost(answer.question) for answer in each.answers) / 100 for each in logs],
            "score": [self.score(job.strategy.labelling(each).posterior.argmax(axis=1)) for each in logs],
        }

    def baseline(self) -> dict[str, list[float]]:
        """A machine's label is one more feature."""
        vectors, batch = self.embedder.of_items(), self.case.answers // ROUNDS
        if self.machine is not None:
            vectors = np.hstack([vectors, np.eye(len(self.classes))[self.machine]])
        costs = []

        def answer(at: int) -> int:
            question = self.job.problem.question(at)
            costs.append(USUAL_PRICES.cost(question) / 100)
            return self.classes.index(self.crowd.reply(next(self.crowd.arrivals([question])), question).value)

        rounds = list(islice(baseline(vectors, answer, batch, self.seed), ROUNDS))
        return {
            "dollars": [sum(costs[: each * batch]) for each in CHECKPOINTS],
            "score": [self.score(rounds[each - 1]) for each in CHECKPOINTS],
        }

    def _recorded_labels(self, path: Path) -> Ints:
        table, items = read_table(path), self.job.items
        said = dict(zip(table.filled("id"), table.filled("label"), strict=True))
        return np.array([self.classes.index(said[items.ids[row]]) for row in items.first_row])


def measure(case: Case, data: Path, seeds: range, cache: Path) -> dict[str, object]:
    """Spouse has no baseline, since its sentences hold several pairs of names, which one embedding can't tell apart."""
    runs = [Run(case, data, seed, cache) for seed in seeds]
    return {
        **{"data": case.name, "crowd": case.crowd, "accuracy": case.accuracy, "allowed": case.answers},
        "classes": len(runs[0].classes),
        "machine": runs[0].score(runs[0].machine) if case.machine else None,
        "runs": [run.ours() for run in runs],
        "baseline": [run.baseline() for run in runs if case.name != "Spouse"],
    }


def main() -> None:
    options = arguments(__doc__).parse_args()
    with TemporaryDirectory() as cache:
        cases = [measure(case, options.data, seeds_of(options), Path(cache)) for case in CASES]
    save("label.quality", rounds=ROUNDS, cases=cases)


if __name__ == "__main__":
    main()
