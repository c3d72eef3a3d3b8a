"""What every simulated or recorded crowd can do. Given the seed, each does the same on every run."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from typing import Protocol

from orchestrator.questions import Json, Question


@dataclass(frozen=True, slots=True)
class Reply:
    value: Json  # as in Answer.value
    seconds: float


class Crowd(ABC):
    """A crowd keeps no state: a reply depends only on the seed, the worker and the question."""

    @abstractmethod
    def arrivals(self, questions: Sequence[Question]) -> Iterator[str]:
        """The distinct workers who would take a HIT of these questions, in the order that they come."""

    @abstractmethod
    def reply(self, worker: str, question: Question) -> Reply: ...

    def drops_out(self, worker: str, questions: Sequence[Question]) -> bool:
        """Whether the worker accepts this HIT and never submits it."""
        return False

    def answers_left(self, question: Question, answered: Collection[str]) -> int | None:
        """How many more answers exist, besides those of the workers in `answered`. None: no limit."""
        return None


class Truth(Protocol):
    """The right answers to a job's tuple checks and rule validations."""

    def label(self, question: Question) -> int:
        """For a tuple check: its class, such as 1 or 0."""

    def precision(self, question: Question) -> float:
        """For a rule validation: the share of the rule's tuples that it labels rightly."""
