"""The crowd for a dry run of a [gather] job.

A worker names entities as CrowdGather's Section 2.4 has it: by popularity, without replacement. Every rate of
errors here is assumed.
"""

from bisect import bisect
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from hashlib import blake2b
from string import ascii_lowercase

import numpy as np

from orchestrator.engines.crowdgather.domain import Node
from orchestrator.engines.crowdgather.glances import BAND_STARTS, BANDS, nodes_of
from orchestrator.engines.crowdgather.queries import Mention, Query
from orchestrator.engines.crowdgather.responses import Entry
from orchestrator.errors import InputError
from orchestrator.fields import Field, source_of
from orchestrator.inputs.tables import read_table
from orchestrator.jobs.gather.job import GatherJob
from orchestrator.jobs.gather.tables import read_entities
from orchestrator.questions import CANT_TELL, Json, Question
from orchestrator.simulation.crowd import Crowd, Reply
from orchestrator.simulation.recorded_lists import recorded
from orchestrator.simulation.settings import SimulationSettings
from orchestrator.simulation.voters import voters
from orchestrator.simulation.worlds import REAL_SEEDS, UNRELATED_PAGE, World, draw_names, draw_value, draw_world

TIME_SPREAD = 0.25  # of the log of the seconds taken
SECOND_TYPO = 0.15


@dataclass(frozen=True)
class ErrorRates:
    """The chance of each error: the first six for each row, and the last two for each list."""

    invents: float = 0.0
    misspells: float = 0.0
    restyles: float = 0.0  # case or spacing
    misplaces: float = 0.0  # a wrong attribute or source, or an entity from outside the conditions
    repeats: float = 0.0
    overlooks: float = 0.0  # names an excluded entity that comes to mind
    gives_up: float = 0.0
    claims_no_more: float = 0.0  # gives up, and says that there are no more

    @classmethod
    def at(cls, accuracy: float) -> "ErrorRates":
        """A row has some error with a chance of about 1 - accuracy."""
        slip = 1 - accuracy
        return cls(0.15 * slip, 0.35 * slip, 0.25 * slip, 0.15 * slip, 0.1 * slip, slip, slip / 2, slip / 2)


CAREFUL = ErrorRates(0.005, 0.03, 0.1, 0.01, 0.005, 0.03, 0.05, 0.02)
CARELESS = ErrorRates(0.03, 0.1, 0.4, 0.04, 0.03, 0.25, 0.15, 0.15)
FABRICATOR = replace(CARELESS, invents=0.75)
REALISTIC = {CAREFUL: 0.72, CARELESS: 0.2, FABRICATOR: 0.08}  # with the share of workers


@dataclass(frozen=True)
class Knowledge:
    """How far off an impression of a place's size is. The first three are deviations of its log."""

    shared: float = 0.6  # everybody's misconception of the place
    bias: float = 0.4  # a worker's, in all places
    own: float = 0.6
    fame: float = 0.25  # a place seems larger by this power of its entities' popularity
    no_idea: float = 0.15  # the chance of saying so
    guesses: float = 0.0  # the chance of any band at random, besides the worker's rates of invention and oversight


class Gatherers(Crowd):
    """Who comes, who drops out and how checks are answered are as for any other job."""

    knowledge = Knowledge()

    def __init__(self, world: World, fields: Sequence[Field], accuracy: float | None, seed: int) -> None:
        self.world, self._fields, self._accuracy, self._seed = world, fields, accuracy, seed
        self._voters = voters(world, accuracy, seed)

    def arrivals(self, questions: Sequence[Question]) -> Iterator[str]:
        return self._voters.arrivals(questions)

    def drops_out(self, worker: str, questions: Sequence[Question]) -> bool:
        return self._voters.drops_out(worker, questions)

    def reply(self, worker: str, question: Question) -> Reply:
        if question.kind == "tuple":
            return self._voters.reply(worker, question)
        rng = self._rng(worker, question.key)
        if question.kind == "glance":
            value = {row: self._impression(worker, node) for row, node in nodes_of(question).items()}
        else:
            value = _Attempt(self.world, Query.of(question), self.error_rates(worker), rng).answer(self._fields)
        return Reply(value, question.seconds * rng.lognormal(0, TIME_SPREAD))

    def error_rates(self, worker: str) -> ErrorRates:
        if self._accuracy is not None:
            return ErrorRates.at(self._accuracy)
        return list(REALISTIC)[self._rng(worker).choice(len(REALISTIC), p=list(REALISTIC.values()))]

    def _impression(self, worker: str, node: Node) -> str:
        """The band that a worker picks for a place. Even a flawless one knows its size only roughly."""
        rng, rates, knowledge = self._rng(worker, str(node)), self.error_rates(worker), self.knowledge
        if rng.random() < knowledge.guesses + rates.invents + rates.overlooks:
            return BANDS[rng.integers(len(BANDS))]
        if rng.random() < knowledge.no_idea:
            return CANT_TELL
        inside, everywhere = (self.world.popularity[self.world.inside(each)] for each in (node, self.world.domain.root))
        fame = np.log(np.median(inside) / np.median(everywhere)) if len(inside) else 0
        error = knowledge.fame * fame + self._rng("place", str(node)).normal(0, knowledge.shared)
        error += self._rng(worker, "bias").normal(0, knowledge.bias) + rng.normal(0, knowledge.own)
        return BANDS[bisect(BAND_STARTS, (len(inside) + 0.5) * np.exp(error))]

    def _rng(self, *about: str) -> np.random.Generator:
        return np.random.default_rng(int.from_bytes(blake2b(ascii((self._seed, about)).encode()).digest()[:16]))


@dataclass(frozen=True)
class _Attempt:
    """One worker at one query."""

    world: World
    query: Query
    error_rates: ErrorRates
    rng: np.random.Generator

    def answer(self, fields: Sequence[Field]) -> Json:
        recalled = self._recall()
        no_more = len(recalled) < self.query.k
        if recalled and self._errs(self.error_rates.gives_up + self.error_rates.claims_no_more):
            recalled = recalled[: self.rng.integers(len(recalled))]
            no_more = self._errs(
                self.error_rates.claims_no_more / (self.error_rates.gives_up + self.error_rates.claims_no_more)
            )
        rows: list[dict[str, str]] = []
        for entity in recalled:
            again = rows and self._errs(self.error_rates.repeats)
            rows.append(dict(rows[self.rng.integers(len(rows))]) if again else self._row(entity, fields))
        return {"entities": rows, "no_more": no_more}

    def _recall(self) -> list[Entry]:
        heeded = (mention for mention in self.query.exclude if not self._errs(self.error_rates.overlooks))
        excluded = [at for mention in heeded for at in self._meant(mention)]
        inside = self.world.inside(self.query.node)
        inside = inside[~np.isin(inside, excluded)]
        delays = self.rng.exponential(size=len(inside)) / self.world.popularity[inside]
        first = np.argpartition(delays, self.query.k)[: self.query.k] if len(inside) > self.query.k else slice(None)
        return [self.world.entities[at] for at in inside[first][delays[first].argsort()]]

    def _meant(self, mention: Mention) -> list[int]:
        return self.world.named(mention) or [at for at in [self.world.recognise(mention)] if at is not None]

    def _row(self, entity: Entry, fields: Sequence[Field]) -> dict[str, str]:
        domain, (name, place) = self.world.domain, entity.mention
        name = name.removesuffix(entity.qualifier)
        if self._errs(self.error_rates.invents):
            name = self._invention(Mention(name, place))
        elif self._errs(self.error_rates.misplaces):
            place = self.world.entities[int(self.rng.integers(len(self.world.entities)))].mention.place
        if self._errs(self.error_rates.misspells):
            name = self._typo(self._typo(name) if self._errs(SECOND_TYPO) else name)
        if self._errs(self.error_rates.restyles):
            name = [name.lower(), name.upper(), name.replace(" ", "  ").lower() + " "][self.rng.integers(3)]
        fixed = domain.conditions(self.query.node)
        blanks = {column: text for column, text in domain.conditions(place).items() if column not in fixed}
        return {"name": name, **blanks, **{field.name: self._value(entity, field) for field in fields}}

    def _value(self, entity: Entry, field: Field) -> str:
        """This worker's browser runs no script, so a value that breaks a rule reaches the engine."""
        true = entity.fields.get(field.name, "")
        if field == Field(field.name):
            return true
        if self._errs(self.error_rates.misplaces):
            return "google it" if field.wanted else ""
        if field.type == "url" and self._errs(self.error_rates.misplaces):
            return UNRELATED_PAGE
        return true or draw_value(field, entity.mention.name)

    def _invention(self, real: Mention) -> str:
        """A new first word on a real name."""
        while True:
            name = " ".join([*draw_names(1, self.rng), *real.name.split()[1:]])
            if self.world.recognise(Mention(name, real.place)) is None:
                return name

    def _typo(self, name: str) -> str:
        """A letter after the first is dropped, doubled, changed or swapped with the next."""
        spots = [at for at in range(1, len(name)) if name[at].isalpha()]
        if not spots:
            return name
        at, other = spots[self.rng.integers(len(spots))], ascii_lowercase[self.rng.integers(26)]
        letter, following = name[at], name[at + 1 : at + 2]
        edits = [following, letter * 2 + following, other + following, following + letter]
        return name[:at] + edits[self.rng.integers(len(edits))] + name[at + 2 :]

    def _errs(self, chance: float) -> bool:
        return bool(self.rng.random() < chance)


def crowd(job: GatherJob, settings: SimulationSettings, seed: int) -> Crowd:
    return recorded(job, settings.recorded, seed) if settings.recorded else simulated(job, settings, seed)


def simulated(job: GatherJob, settings: SimulationSettings, seed: int) -> Gatherers:
    source = source_of(job.fields)
    world = replace(_world(job, settings, seed), source=source.name if source else "")
    return Gatherers(world, job.fields, settings.accuracy, seed)


def _world(job: GatherJob, settings: SimulationSettings, seed: int) -> World:
    fields, column = job.fields, settings.popularity
    if settings.truth is None:
        if column:
            raise InputError("[simulation] popularity names a column of truth. Give truth too, or remove it.")
        rng = np.random.default_rng(seed)
        real = [entry for entry in job.engine.seeds if rng.random() < REAL_SEEDS]
        return draw_world(job.domain, [*job.engine.known, *real], fields, rng)
    required = ["name", *job.domain.columns, *([column] if column else [])]
    table = read_table(settings.truth, encoding=job.settings.encoding, required=required)
    weights = table.numbers(column) if column else [1.0] * len(table)
    for row, weight in enumerate(weights):
        if weight is None or not 0 <= weight < np.inf:
            raise table.problem(row, f"{column} must be a number, 0 or more. An entity at 0 is never thought of.")
    return World(job.domain, read_entities(table, job.domain, fields), np.array(weights, dtype=float))
