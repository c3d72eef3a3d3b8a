"""Plain texts of two to 77 classes: the label job's engine against the script that a competent user would write."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from statistics import mean
from tempfile import TemporaryDirectory

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import accuracy_score, f1_score

from benchmarks.results import arguments, publish, table
from orchestrator.arrays import Floats, Ints
from orchestrator.engines.crowdgame.adaptive import Adaptive
from orchestrator.engines.crowdgame.labelling.texts import Texts
from orchestrator.engines.crowdgame.problem import YES_NO
from orchestrator.inputs.tables import read_table
from orchestrator.jobs.base import Context
from orchestrator.jobs.label.inputs.items import Items
from orchestrator.jobs.label.preparation import Scheme, prepare
from orchestrator.jobs.label.settings import LabelSettings
from orchestrator.jobs.label.vectors import Embedder
from orchestrator.questions import NO_ANSWERS, USUAL_PRICES, Answer, AnswerLog, Opinion, Question, Situation

ACCURACY, ROUNDS, WORKERS = 0.9, 20, 48
PLENTY = 10**8  # cents: the answers are the cap


@dataclass(frozen=True)
class Case:
    name: str
    answers: int
    only: str = ""  # a class that is asked about as yes or no
    question: str = ""


CASES = (
    Case("emotion", 300),
    Case("banking", 300),
    Case("stance", 100),
    Case("feelings", 100),
    Case("emotion", 300, "joy", "Does the writer express joy?"),
    Case("banking", 300, "pin", "Is this about a PIN?"),
)


def load(data: Path, case: Case, cache: Path, embeddings: str | None = None) -> tuple[Texts, Ints, Embedder]:
    """The problem, each tuple's true class, and the source of its vectors."""
    folder = data / "texts" / case.name
    question = case.question or (folder / "question.txt").read_text(encoding="utf-8").strip()
    settings = LabelSettings(items=folder / "items.csv", question=question, embeddings=embeddings)
    items, context, truths = Items(settings), Context(cache=cache), read_table(folder / "truth.csv")
    label = dict(zip(truths.filled("id"), truths.filled("label"), strict=True))
    labels = [label[items.ids[row]] for row in items.first_row]
    classes = YES_NO if case.only else tuple(sorted(set(labels)))
    truth = np.array([case.only in each.split() if case.only else classes.index(each) for each in labels], int)
    (problem,) = prepare(settings, context, items, [Scheme(question, np.full(len(truth), -1), classes)])
    return problem, truth, Embedder(settings, context, items)


def answer(truth: int, classes: int, random: np.random.Generator) -> int:
    """A wrong answer is any other class, evenly."""
    return int(truth if random.random() < ACCURACY else (truth + random.integers(1, classes)) % classes)


def ours(
    problem: Texts,
    truth: Ints,
    answers: int,
    seed: int,
    rounds: int = ROUNDS,
    machines: Mapping[str, Mapping[Question, Opinion]] = NO_ANSWERS.machines,
) -> Ints:
    random, log = np.random.default_rng(seed), []
    strategy = Adaptive(problem, LabelSettings(items=Path(), question="?").parameters, seed)
    for number in range(1, rounds + 1):
        left = answers - len(log)
        situation = Situation(
            AnswerLog(tuple(log), machines=machines), USUAL_PRICES, PLENTY, left, number, rounds + 1 - number
        )
        for ask in strategy.propose(situation).asks if left else ():
            if (at := problem.index(ask.question)) is not None:
                for worker in random.choice(WORKERS, min(ask.answers, answers - len(log)), replace=False):
                    value = problem.classes[answer(truth[at], len(problem.classes), random)]
                    log.append(Answer(ask.question, f"w{worker}", value, number))
    return strategy.labelling(AnswerLog(tuple(log), machines=machines)).posterior.argmax(axis=1)


def baseline(embedder: Embedder, truth: Ints, answers: int, seed: int, more: Floats | None = None) -> Ints:
    """The same embeddings, logistic regression with C = 10, margin sampling, and one answer an item."""
    random, vectors, said = np.random.default_rng(seed), embedder.of_items(), np.full(len(truth), -1)
    vectors = vectors if more is None else np.hstack([vectors, more])
    margin, guess = random.random(len(truth)), np.zeros(len(truth), int)
    for _ in range(ROUNDS):
        for at in np.argsort(margin + 2 * (said >= 0))[: answers // ROUNDS]:
            said[at] = answer(truth[at], truth.max() + 1, random)
        if len(set(said[said >= 0])) > 1:
            model = LogisticRegression(C=10, max_iter=200).fit(vectors[said >= 0], said[said >= 0])
            chances = model.predict_proba(vectors)
            margin, guess = np.diff(np.sort(chances)[:, -2:])[:, 0], model.classes_[chances.argmax(axis=1)]
    return np.where(said >= 0, said, guess)


def row(data: Path, case: Case, seeds: int, cache: Path) -> list[str]:
    (problem, truth, embedder), words = load(data, case, cache), load(data, case, cache, "none")[0]
    methods = (
        lambda seed: ours(problem, truth, case.answers, seed),
        lambda seed: ours(words, truth, case.answers, seed),
        lambda seed: baseline(embedder, truth, case.answers, seed),
        lambda seed: baseline(embedder, truth, 2 * case.answers, seed),
    )
    score = f1_score if case.only else accuracy_score
    scores = [mean(score(truth, method(seed)) for seed in range(1, seeds + 1)) for method in methods]
    asked = f"{case.only} or not ({truth.mean():.0%}), F1" if case.only else f"{len(problem.classes)} classes, accuracy"
    return [f"`{case.name}`", asked, str(case.answers), *(f"{each:.3f}" for each in scores)]


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("--seeds", type=int, default=3)
    options = parser.parse_args()
    with TemporaryDirectory() as cache:
        rows = [row(options.data, case, options.seeds, Path(cache)) for case in CASES]
    publish("label-classes", section(rows, options.seeds), write=options.write)


def section(rows: list[list[str]], seeds: int) -> str:
    columns = "Set", "Scored as", "Answers", "Ours", "Ours, words alone", "Baseline", "Baseline, twice the answers"
    return f"""
## Labelling: plain texts

`python -m benchmarks.label.classes --data DIR`. Scores over all items, asked or not: the mean of {seeds} seeds, in at
most {ROUNDS} rounds. The crowd is simulated, {ACCURACY:.0%} right, and judges no rules. Classes have a name and no
definition. The baseline has the same embeddings, logistic regression with C = 10, margin sampling and one answer an
item. The model's settings are the same for every set, and were chosen on these. The targets with 300 answers are 0.743
on `emotion` and 0.864 on `banking`.

{table(columns, rows)}
"""


if __name__ == "__main__":
    main()
