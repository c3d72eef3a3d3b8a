"""The right answers to a match or label job's questions."""

from dataclasses import dataclass

from orchestrator.arrays import Ints
from orchestrator.engines.crowdgame.problem import Problem
from orchestrator.jobs.game import GameJob
from orchestrator.questions import Question


@dataclass(frozen=True)
class GameTruth:
    job: GameJob
    problem: Problem
    labels: Ints  # for each of the problem's tuples

    def label(self, question: Question) -> int:
        at = self.problem.index(question)
        return 0 if at is None else int(self.labels[at])

    def precision(self, question: Question) -> float:
        covered = self.labels[self.job.covered(question.detail["rule"])]
        return float((covered == self.problem.classes.index(question.detail["label"])).mean()) if len(covered) else 1.0
