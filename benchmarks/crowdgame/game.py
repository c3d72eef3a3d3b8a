"""The paper's Figure 6: the loss of Phase I's rules against its budget, for the game and for its halves."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import cycle, islice
from pathlib import Path

import numpy as np

from benchmarks.label.quality import ACCURACY, spouse
from benchmarks.results import arguments, publish, spread, table
from orchestrator.engines.crowdgame.published.game import Position, Turn
from orchestrator.jobs.base import Context
from orchestrator.jobs.label.job import LabelJob
from orchestrator.jobs.match.job import MatchJob
from orchestrator.jobs.match.settings import MatchSettings
from orchestrator.questions import Answer, AnswerLog, Ask, Situation
from orchestrator.simulation import label, match
from orchestrator.simulation.rehearsal import USUAL_PRICES
from orchestrator.simulation.settings import SimulationSettings

SEEDS = (1, 2)
UNLIMITED = 10**9
COMPARISON = """\
As in the paper, Gen-Only is worst, and on pairs the refuter's choice of tuples decides the result. The rest differs.

- Our candidate pairs are far fewer and all near neighbours, so a rule has little to gain. The game's loss ends near
  that of no rules, and on Amazon-Google above it, where the paper's on Abt-Buy falls to about a third of it.
- Ref-Only leads at small budgets, since it spends nothing on votes, and a simulated rule vote says little.
- On Spouse the game is behind both Ref-Only and Gen-RandRef. The likely cause is that its checks seek out
  counter-examples, which drops rules that are precise enough for so large a γ."""


def loss(labels: np.ndarray, truth: np.ndarray, gamma: float) -> float:
    """The paper's Equation 1, for the labels that rules give (-1 for none)."""
    return float(gamma * (labels < 0).sum() + (1 - gamma) * (labels != truth)[labels >= 0].sum())


def random_refuter(turn: Turn, count: int) -> list[Ask]:
    position = turn.position
    covered = [at for at in position.tuples.wanting if position.ruled[at] >= 0]
    return [Ask(turn.problem.question(at), 3) for at in turn.random.permutation(covered)[:count].tolist()]


@dataclass(frozen=True)
class Method:
    name: str
    moves: tuple[Callable[[Turn, int], list[Ask]], ...]
    validates: bool = True  # if not, the generator's rules pass for free


METHODS = (
    Method("Gen-Only", (Turn.generator,)),
    Method("Ref-Only", (Turn.generator, Turn.refuter), validates=False),
    Method("Gen-RandRef", (Turn.generator, random_refuter)),
    Method("CrowdGame", (Turn.generator, Turn.refuter)),
)


class Contest:
    """One data set, with the paper's crowd for it."""

    def __init__(self, name, settings, simulator, simulation, budgets) -> None:
        self.name, self.budgets, self._terms = name, budgets, settings.parameters
        job = MatchJob(settings, Context()) if isinstance(settings, MatchSettings) else LabelJob(settings, Context())
        self._job = job
        self._problem = problem = job.problem
        self._crowd = lambda seed: simulator.crowd(job, simulation, seed)
        oracle = simulator.crowd(job, simulation.model_copy(update={"accuracy": 1.0}), 0)
        self._truth = np.array([oracle.reply("oracle", problem.question(at)).value for at in range(problem.size)])

    def rows(self) -> Iterator[list[str]]:
        for method in METHODS:
            runs = [list(self._losses(method, seed)) for seed in SEEDS]
            yield [method.name, *(spread(losses, 1) for losses in zip(*runs, strict=True))]

    def section(self) -> str:
        figures = table(["Tasks in Phase I", *(f"{budget:,}" for budget in self.budgets)], self.rows())
        gamma, size = self._terms.gamma, self._problem.size
        return f"**{self.name}**: {size:,} tuples, γ = {gamma}. With no rules: {gamma * size:.1f}.\n\n{figures}"

    def _losses(self, method: Method, seed: int) -> Iterator[float]:
        crowd, random, answers = self._crowd(seed), np.random.default_rng(seed), []
        problem = self._problem

        def turn() -> Turn:
            situation = Situation(AnswerLog(answers), USUAL_PRICES, UNLIMITED)
            return Turn(problem, self._terms, Position(problem, self._terms, situation.log), situation, random)

        def buy(asks: list[Ask], *, assumed: bool = False) -> int:
            for ask in asks:
                for worker in islice(crowd.arrivals([ask.question]), ask.answers):
                    answers.append(Answer(ask.question, worker, assumed or crowd.reply(worker, ask.question).value, 1))
            return 0 if assumed else len(asks)

        buy(turn().first_checks())
        tasks, idle, moves = 0, 0, cycle(method.moves)
        for budget in self.budgets:
            while tasks < budget and idle < len(method.moves):
                move = next(moves)
                asks = move(turn(), min(self._terms.batch, budget - tasks))
                tasks += buy(asks, assumed=move is Turn.generator and not method.validates)
                idle = 0 if asks else idle + 1
            yield loss(turn().position.ruled, self._truth, self._terms.gamma)


def contests(data: Path) -> Iterator[Contest]:
    for name, folder, left, right, accuracy in (
        ("Abt-Buy", data / "abt_buy", "Abt.csv", "Buy.csv", 0.9561),
        ("Amazon-Google", data / "amazon_google", "Amazon.csv", "Google.csv", 0.9353),
    ):
        settings = MatchSettings(left=folder / left, right=folder / right, encoding="cp1252", strategy="paper")
        simulation = SimulationSettings(truth=folder / "truth.csv", accuracy=accuracy)
        yield Contest(name, settings, match, simulation, (100, 200, 400, 800))
    simulation = SimulationSettings(truth=data / "spouse" / "truth.csv", accuracy=ACCURACY)
    yield Contest("Spouse", spouse(data, "paper"), label, simulation, (50, 100, 150, 200))


def main() -> None:
    options = arguments(__doc__).parse_args()
    sections = "\n\n".join(contest.section() for contest in contests(options.data))
    section = f"""
## CrowdGame as published: the game against its halves

`python -m benchmarks.crowdgame.game --data DIR`,
after the paper's Figure 6. The true loss of the accepted rules (lower is
better) against the tasks spent in Phase I, over {len(SEEDS)} seeds, with simulated crowds of the paper's accuracies.
Gen-Only checks no tuples. Ref-Only takes the widest rules as passed, for free. Gen-RandRef checks covered tuples at
random. On Spouse every method first gets 100 checked items, uncounted, in place of the paper's known pairs.

{sections}

{COMPARISON}
"""
    publish("game", section, write=options.write)


if __name__ == "__main__":
    main()
