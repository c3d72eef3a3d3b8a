"""What every step of a campaign works with. The costly parts are loaded only if a step asks for them."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from orchestrator.campaign.settings import Settings
from orchestrator.campaign.storage.answers import Answers
from orchestrator.campaign.storage.books import Books
from orchestrator.digests import short_digest
from orchestrator.inputs.credentials import Credentials
from orchestrator.inputs.tables import UNTRIMMED, read_table
from orchestrator.jobs.base import Context, Job
from orchestrator.jobs.editions import Present
from orchestrator.jobs.registry import JOBS
from orchestrator.machines.files import read_opinions
from orchestrator.questions import AnswerLog, Json, Opinion, Question
from orchestrator.review.records import FOLDER, ReviewRecords, revision
from orchestrator.system import as_typed

if TYPE_CHECKING:
    from orchestrator.hits.pages import Pages
    from orchestrator.machines.prompts import Prompts
    from orchestrator.simulation.crowd import Crowd

SAME_FRAME = {"strategy", "show", "embeddings"}  # bound keys whose change leaves the same things to sample from


class Desk:
    def __init__(self, settings: Settings, folder: Path, books: Books) -> None:
        self.settings, self.folder, self.books = settings, folder, books
        files = {value for part in (settings.job, settings.simulation) for _, value in part if isinstance(value, Path)}
        UNTRIMMED.difference_update(files)
        if books.round and not books.store.get("trimmed"):
            UNTRIMMED.update(files)
        books.hits.present = lambda: self.present

    def reload(self) -> None:
        """The data or the wording has changed."""
        for name in ("job", "wording", "records", "opinions_on_file", "gold", "crowd"):
            vars(self).pop(name, None)
        self.books.hits.forget_data()
        self.books.answers = Answers(self.books.store, self.books.hits)

    @cached_property
    def credentials(self) -> Credentials:
        return Credentials(self.settings.env_file)

    @cached_property
    def job(self) -> Job:
        settings = self.settings
        cache = self.folder.parent / "cache"  # shared by the dry run and the live one
        prices = settings.tariff().prices()
        pins = self.books.store.get("pins", {})
        context = Context(
            settings.seed, settings.votes.method, cache, settings.replay, prices, dict(pins), settings.solo
        )
        context = replace(context, asked=self._asked, once_had=self.books.inventories.once_had)
        job: Job = JOBS[settings.job_kind].load("job")(settings.job, context)
        if context.pins != pins:
            self.books.store.set(pins=context.pins)
        return job

    def _asked(self, edition: str) -> list[tuple[Question, str]]:
        if not self.books.store.one("SELECT 1 FROM origins WHERE edition != ?", edition):
            return []
        return [(q, origin.content) for q, origin in self.books.hits.origins("TRUE").values() if q.kind == "tuple"]

    @cached_property
    def wording(self) -> str:
        """A digest of what is asked, and of the answers to choose from."""
        job = self.settings.job
        parts = [self._table_digest(key) or str(getattr(job, key)) for key in job.worded]
        return short_digest(parts) if parts else ""

    @property
    def present(self) -> Present:
        return Present(self.job, self.wording)

    def _table_digest(self, key: str) -> str | None:
        job = self.settings.job
        if isinstance(path := getattr(job, key), Path) and job.required(key):
            return read_table(path, encoding=job.encoding, required=job.required(key)).digest()
        return None

    @property
    def review_folder(self) -> Path:
        return self.folder.parent / FOLDER

    @cached_property
    def records(self) -> ReviewRecords:
        """The owner's draws and labels. What is gathered, and so can be sampled, differs from run to run."""
        settings, job, run = self.settings, self.settings.job, self.books.store.get("id", "")
        followed = job.growing if self.job.rows() else ()
        keys = job.model_dump(exclude_defaults=True, exclude={*job.amendable, *job.worded, *followed, *SAME_FRAME})
        keys |= {key: self._table_digest(key) for key, value in keys.items() if isinstance(value, Path)}
        listed = [
            self._table_digest(key) for key in ("pairs", "seeds") if hasattr(job, key)
        ]  # no row dates their units
        frame = (
            settings.job_kind,
            sorted(keys.items()),
            listed,
            not settings.replay,
            settings.job_kind == "gather" and run,
        )
        return ReviewRecords(self.review_folder, self.present, short_digest([ascii(frame)]), run)

    def crowd_answers(self) -> tuple[AnswerLog, Collection[str]]:
        """What workers and machines have said, and which workers are experts."""
        experts = self.settings.workers.find_experts(self.books.store.get("names", {}))
        opinions = self.opinions_on_file | {
            machine.name: {question: said for question, said in self.replies(machine.name).values() if said}
            for machine in self.settings.models
        }
        return replace(self.books.answers.log(), machines=opinions), set(filter(None, experts.values()))

    @cached_property
    def opinions_on_file(self) -> dict[str, dict[Question, Opinion]]:
        job = self.settings.job
        return {
            each.name: read_opinions(
                each.answers, self.job, job.encoding, getattr(job, "id", None) or "id", self.books.inventories.once_had
            )
            for each in self.settings.machines
            if each.answers
        }

    def log(self) -> AnswerLog:
        """All that the result rests on: workers' answers, and the owner's labels and sample."""
        self.books.owner_revision = revision(self.review_folder)
        crowd, experts = self.crowd_answers()
        return self.records.join(crowd, experts) if experts or self.books.owner_revision else crowd

    def update_snapshot(self) -> None:
        """Store the result as of now, if anything has changed since it was last stored."""
        if self.books.snapshot_is_stale:
            self.books.take_snapshot(self.job.outcome(self.log()).summary)

    def command(self, name: str) -> str:
        """As the owner would type it for this campaign."""
        state = "" if self.folder.parent == self.settings.usual_state else f" --state {as_typed(self.folder.parent)}"
        return f"orchestrator {name} {as_typed(self.settings.path)}{state}"

    def replies(self, machine: str) -> dict[str, tuple[Question, Opinion | None]]:
        """A language model's, by key. Until the first round, a new wording alone does not set them aside."""
        found, present, started = {}, self.present, self.books.round
        for question, origin, digest, opinion in self.books.calls.replies(machine):
            now = present.find(question, origin if started else origin._replace(wording=present.wording))
            if now and (origin.wording == present.wording or self.digest(now) == digest):
                found[now.key] = now, opinion
        return found

    def digest(self, question: Question) -> str:
        """Of the data and the classes that a language model is shown."""
        from orchestrator.machines.prompts import digest

        return digest(self.job.card(question))

    @cached_property
    def prompts(self) -> Prompts:
        from orchestrator.machines.prompts import Prompts

        return Prompts(self.settings.instructions, self.settings.templates.prompt)

    @cached_property
    def gold(self) -> dict[Question, Json]:
        return {} if self.settings.replay else dict(self.job.gold())

    @cached_property
    def pages(self) -> Pages:
        from orchestrator.hits.pages import Pages

        overrides = {name: path for name, path in self.settings.templates if path and name != "prompt"}
        return Pages(self.settings.job.hit_title, self.settings.instructions, overrides)

    @cached_property
    def crowd(self) -> Crowd:
        """Who answers in a dry run."""
        return self.make_crowd(self.settings.seed)

    def make_crowd(self, seed: int, **changes: Json) -> Crowd:
        make = JOBS[self.settings.job_kind].load("crowd")
        crowd: Crowd = make(self.job, self.settings.simulation.model_copy(update=changes), seed)
        return crowd
