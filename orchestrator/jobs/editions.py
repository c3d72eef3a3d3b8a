"""Ids and places change, so a stored question is tied to its content, and found again by that."""

from dataclasses import dataclass
from typing import NamedTuple

from orchestrator.jobs.base import Job
from orchestrator.questions import Question


class Origin(NamedTuple):
    """What a question meant when it was asked."""

    edition: str  # of the data
    wording: str  # under which its answers count
    content: str


@dataclass(frozen=True)
class Present:
    """The data and the wording as they are now."""

    job: Job
    wording: str

    def origin(self, question: Question) -> Origin:
        return Origin(self.job.edition, self.wording, "" if question.kind == "rule" else self.job.content(question))

    def find(self, question: Question, origin: Origin) -> Question | None:
        """A stored question as it would be asked now, or None if its answers no longer count."""
        if origin.wording != self.wording:
            return None
        if origin.edition == self.job.edition or question.kind == "rule":
            return question
        return self.job.locate(question, origin.content)
