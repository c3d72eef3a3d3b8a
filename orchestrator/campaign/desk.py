"""What every step of a campaign works with. The costly parts are loaded only if a step asks for them."""

from __future__ import annotations

from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from orchestrator.campaign.settings import Settings
from orchestrator.campaign.storage.books import Books
from orchestrator.inputs.credentials import Credentials
from orchestrator.jobs.base import Context, Job
from orchestrator.jobs.registry import JOBS
from orchestrator.questions import Question

if TYPE_CHECKING:
    from orchestrator.hits.pages import Pages
    from orchestrator.simulation.crowd import Crowd


class Desk:
    def __init__(self, settings: Settings, folder: Path, books: Books) -> None:
        self.settings, self.folder, self.books = settings, folder, books

    @cached_property
    def credentials(self) -> Credentials:
        return Credentials(self.settings.env_file)

    @cached_property
    def job(self) -> Job:
        settings = self.settings
        cache = self.folder.parent / "cache"  # shared by the dry run and the live one
        prices = settings.tariff().prices()
        context = Context(settings.seed, settings.votes.method, cache, settings.replay, prices)
        job: Job = JOBS[settings.job_kind].load("job")(settings.job, context)
        return job

    @cached_property
    def gold(self) -> dict[Question, int]:
        return {} if self.settings.replay else dict(self.job.gold())

    @cached_property
    def pages(self) -> Pages:
        from orchestrator.hits.pages import Pages

        overrides = {name: path for name, path in self.settings.templates if path}
        return Pages(self.settings.job.hit_title, self.settings.instructions, overrides)

    @cached_property
    def crowd(self) -> Crowd:
        """Who answers in a dry run."""
        return self.make_crowd(self.settings.seed)

    def make_crowd(self, seed: int) -> Crowd:
        make = JOBS[self.settings.job_kind].load("crowd")
        crowd: Crowd = make(self.job, self.settings.simulation, seed)
        return crowd
