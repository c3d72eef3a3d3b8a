"""The paper's Figure 6: the loss of Phase I's rules against its budget, for the game and for its halves."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from itertools import cycle, islice
from pathlib import Path

import numpy as np

from benchmarks.label.quality import SPOUSE
from benchmarks.match.quality import ABT_BUY, AMAZON_GOOGLE
from benchmarks.results import arguments, save, seeds_of, spread, table
from orchestrator.engines.crowdgame.published.game import Position, Turn
from orchestrator.jobs.base import Context
from orchestrator.jobs.label.job import LabelJob
from orchestrator.jobs.match.job import MatchJob
from orchestrator.jobs.match.settings import MatchSettings
from orchestrator.questions import Answer, AnswerLog, Ask, Situation
from orchestrator.simulation import label, match
from orchestrator.simulation.rehearsal import USUAL_PRICES
from orchestrator.simulation.settings import SimulationSettings

UNLIMITED = 10**9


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

    def rows(self, seeds: range) -> Iterator[list[str]]:
        for method in METHODS:
            runs = [list(self._losses(method, seed)) for seed in seeds]
            yield [method.name, *(spread(losses, 1) for losses in zip(*runs, strict=True))]

    def section(self, seeds: range) -> str:
        figures = table(["Tasks in Phase I", *(f"{budget:,}" for budget in self.budgets)], self.rows(seeds))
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
    for tables in (ABT_BUY, AMAZON_GOOGLE):
        simulation = SimulationSettings(truth=tables.truth(data), accuracy=tables.accuracy)
        yield Contest(tables.name, tables.settings(data, "paper"), match, simulation, (100, 200, 400, 800))
    simulation = SimulationSettings(truth=data / "spouse" / "truth.csv", accuracy=SPOUSE.accuracy)
    yield Contest("Spouse", replace(SPOUSE, strategy="paper").settings(data), label, simulation, (50, 100, 150, 200))


def main() -> None:
    options = arguments(__doc__).parse_args()
    sections = "\n\n".join(contest.section(seeds_of(options)) for contest in contests(options.data))
    section = f"""
## Replication: the game against its halves

`python -m benchmarks.crowdgame.game --data DIR`,
after the paper's Figure 6. The true loss of the accepted rules (lower is
better) against the tasks spent in Phase I, over {options.seeds} seeds, with simulated crowds of the paper's accuracies.
Gen-Only checks no tuples. Ref-Only takes the widest rules as passed, for free. Gen-RandRef checks covered tuples at
random. On Spouse every method first gets 100 checked items, uncounted, in place of the paper's known pairs.
Our candidate pairs are far fewer than the paper's and all near neighbours, so a rule has less to gain here.

{sections}
"""
    save("crowdgame.game", section=section)


if __name__ == "__main__":
    main()
