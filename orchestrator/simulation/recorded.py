"""A crowd that replays answers that real people gave."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from pathlib import Path

from orchestrator.inputs.tables import read_table
from orchestrator.questions import Question
from orchestrator.simulation.crowd import Crowd, Reply

COLUMNS = ("left_id", "right_id", "worker", "label")


class RecordedCrowd(Crowd):
    """Each pair's answers come in the order of the file, under their own workers' names.

    Where a worker answered a pair twice, the first answer stands. Nobody answers anything else.
    """

    def __init__(self, path: Path, encoding: str = "utf-8") -> None:
        table = read_table(path, encoding=encoding, required=COLUMNS)
        self._answers: dict[tuple[str, str], dict[str, int]] = {}
        rows = zip(*map(table.filled, COLUMNS[:3]), table.flags("label"), strict=True)
        for left, right, worker, label in rows:
            self._answers.setdefault((left, right), {}).setdefault(worker, label)

    def arrivals(self, questions: Sequence[Question]) -> Iterator[str]:
        first, *others = map(self._recorded, questions)
        return (worker for worker in first if all(worker in other for other in others))

    def reply(self, worker: str, question: Question) -> Reply:
        return Reply(self._recorded(question)[worker], question.seconds)

    def answers_left(self, question: Question, answered: Collection[str]) -> int:
        return sum(worker not in answered for worker in self._recorded(question))

    def _recorded(self, question: Question) -> Mapping[str, int]:
        """Within one table, the file may name a pair in either order."""
        if question.kind != "tuple":
            return {}
        left, right = question.detail["left"], question.detail["right"]
        return self._answers.get((left, right)) or self._answers.get((right, left), {})
