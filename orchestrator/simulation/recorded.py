"""A crowd that replays answers that real people gave."""

from collections.abc import Collection, Iterable, Iterator, Sequence

from orchestrator.questions import Json, Question
from orchestrator.simulation.crowd import Crowd, Reply


class RecordedCrowd(Crowd):
    """`answers` are each a question's key, a worker and a class. A question's come in the order given.

    Where a worker answered a question twice, the first answer stands. Nobody answers anything else.
    """

    def __init__(self, answers: Iterable[tuple[str, str, Json]]) -> None:
        self.answers: dict[str, dict[str, Json]] = {}
        for key, worker, label in answers:
            self.answers.setdefault(key, {}).setdefault(worker, label)

    def arrivals(self, questions: Sequence[Question]) -> Iterator[str]:
        first, *others = (self.answers.get(question.key, {}) for question in questions)
        return (worker for worker in first if all(worker in other for other in others))

    def reply(self, worker: str, question: Question) -> Reply:
        return Reply(self.answers[question.key][worker], question.seconds)

    def answers_left(self, question: Question, answered: Collection[str]) -> int:
        return sum(worker not in answered for worker in self.answers.get(question.key, ()))
