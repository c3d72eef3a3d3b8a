"""A language model's recorded labels beside the crowd, and what a worthless machine costs."""

from pathlib import Path
from statistics import mean
from tempfile import TemporaryDirectory

import numpy as np

from benchmarks.label.classes import ACCURACY, ROUNDS, Case, baseline, load, ours
from benchmarks.results import arguments, publish, table
from orchestrator.arrays import Ints
from orchestrator.inputs.tables import read_table
from orchestrator.questions import Opinion

SETS, BUDGETS = ("stance", "feelings"), (100, 200)


def faulty(truth: Ints, recorded: Ints, seed: int) -> dict[str, Ints]:
    classes, commonest = truth.max() + 1, np.bincount(truth).argmax()
    return {
        "Random": np.random.default_rng([seed, 1]).integers(classes, size=len(truth)),
        "Constant": np.full(len(truth), seed % classes),
        "Always wrong about one class": np.where(truth == commonest, (commonest + 1) % classes, recorded),
    }


def measure(data: Path, name: str, seeds: range, cache: Path) -> tuple[list[list[str]], list[str]]:
    """A set's rows in the first table, and its row in the second."""
    problem, truth, embedder = load(data, Case(name, 0), cache)
    file, questions = read_table(data / "texts" / name / "machine.csv"), list(map(problem.question, range(len(truth))))
    said = dict(zip(file.filled("id"), file.filled("label"), strict=True))
    recorded = np.array([problem.classes.index(said[each.detail["id"]]) for each in questions])

    def engine(answers: int, seed: int, labels: Ints | None = None) -> Ints:
        opinions = () if labels is None else zip(questions, labels, strict=True)
        machines = {"machine": {question: Opinion(problem.classes[at]) for question, at in opinions}}
        return ours(problem, truth, answers, seed, machines=machines)

    def accuracy(results: list[Ints]) -> str:
        return f"{mean((each == truth).mean() for each in results):.3f}"

    one_hot = np.eye(len(problem.classes))[recorded]
    rows = [
        [
            *(f"`{name}`", str(answers), accuracy([recorded])),
            accuracy([baseline(embedder, truth, answers, seed) for seed in seeds]),
            accuracy([baseline(embedder, truth, answers, seed, one_hot) for seed in seeds]),
            accuracy([engine(answers, seed) for seed in seeds]),
            accuracy([engine(answers, seed, recorded) for seed in seeds]),
        ]
        for answers in BUDGETS
    ]
    kinds = faulty(truth, recorded, 0)
    worst = [
        accuracy([engine(BUDGETS[0], seed, faulty(truth, recorded, seed)[kind]) for seed in seeds]) for kind in kinds
    ]
    return rows, [f"`{name}`", rows[0][-2], *worst]


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("--seeds", type=int, default=3)
    options = parser.parse_args()
    with TemporaryDirectory() as cache:
        found = [measure(options.data, name, range(1, options.seeds + 1), Path(cache)) for name in SETS]
    columns = "Set", "Answers", "Machine alone", "Baseline", "Baseline with it", "Ours", "Ours with it"
    section = f"""
## Labelling with a machine

`python -m benchmarks.machines.quality --data DIR`. Accuracy over all items: the mean of {options.seeds} seeds,
in at most {ROUNDS} rounds. The crowd is simulated and {ACCURACY:.0%} right. The machine is ChatGPT's
**recorded** labels (Ziems et al., 2024). The baseline is that of the plain texts, with the label as one-hot features.
The model's settings were chosen on these two sets.

{table(columns, [row for rows, _ in found for row in rows])}

Ours with {BUDGETS[0]} answers and a faulty machine. The last gives the recorded labels, but mislabels every item of the
commonest class as one other class. Seeds differ by about 0.03, so small differences need more `--seeds`.

{table(("Set", "No machine", "Random", "Constant", "Always wrong about one class"), [row for _, row in found])}
"""
    publish("machines", section, write=options.write)


if __name__ == "__main__":
    main()
