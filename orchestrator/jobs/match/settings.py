"""The campaign file's [match] table."""

from typing import Literal

from pydantic import Field

from orchestrator.inputs.sections import UserFile
from orchestrator.jobs.base import Context, Job, JobSettings


class MatchSettings(JobSettings):
    strategy: Literal["adaptive", "paper"] = "adaptive"
    left: UserFile
    right: UserFile | None = None  # left out: find duplicates within `left`
    id: str = "id"
    right_id: str | None = None  # where the right table's id column has another name
    show: list[str] | None = Field(None, min_length=1)  # left out: every column but the id
    compare: list[str] | None = Field(None, min_length=1)
    one_to_one: bool | None = None  # left out: judged from the data, for each table
    known: UserFile | None = None
    pairs: UserFile | None = None
    rules: UserFile | None = None

    @property
    def title(self) -> str:
        return "Decide whether two records describe the same thing"

    def load(self, context: Context) -> Job:
        from orchestrator.jobs.match.job import MatchJob

        return MatchJob(self, context)
