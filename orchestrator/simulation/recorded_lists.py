"""A gathering crowd that replays lists that real people typed."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from pathlib import Path
from random import Random

from orchestrator.engines.crowdgather.domain import Domain, Node
from orchestrator.engines.crowdgather.queries import Query
from orchestrator.engines.crowdgather.responses import Entry
from orchestrator.engines.crowdgather.spelling import fold
from orchestrator.errors import InputError
from orchestrator.inputs.tables import read_table
from orchestrator.jobs.gather.job import GatherJob
from orchestrator.jobs.gather.tables import read_entities
from orchestrator.questions import Json, Question
from orchestrator.simulation.crowd import Crowd, Reply


class RecordedLists(Crowd):
    """Each query draws a worker and one of their lists, with replacement. Nobody answers anything but a query.

    The worker reads down the list, passing over what is excluded or outside the conditions, and can name no more
    once it ends. So people's order, their related runs and their running dry are all kept.
    """

    says_no_more = False  # on running dry; a recording does not show whether they would

    def __init__(self, domain: Domain, lists: Mapping[str, Sequence[Sequence[Entry]]], seed: int) -> None:
        self._domain, self.lists, self._seed = domain, lists, seed

    def arrivals(self, questions: Sequence[Question]) -> Iterator[str]:
        """First come those who were recorded on the subject."""
        if any(question.kind != "enumerate" for question in questions):
            return iter(())
        node = Query.of(questions[0]).node
        workers = self._rng(questions[0].key).sample(list(self.lists), len(self.lists))
        return iter(sorted(workers, key=lambda worker: not self._lists_on(worker, node)))

    def reply(self, worker: str, question: Question) -> Reply:
        query = Query.of(question)
        taken = defaultdict(list)
        for name, place in query.exclude:
            taken[fold(name)].append(place)
        rows: list[Json] = []
        for entry in self._rng(worker, question.key).choice(self._lists_on(worker, query.node) or [[]]):
            name, place = entry.mention
            if self._holds(query.node, place) and not any(self._domain.compatible(place, p) for p in taken[fold(name)]):
                taken[fold(name)].append(place)
                rows.append(dict(entry.fields))
        no_more = self.says_no_more and len(rows) < query.k
        return Reply({"entities": rows[: query.k], "no_more": no_more}, question.seconds)

    def answers_left(self, question: Question, answered: Collection[str]) -> int:
        return len(self.lists.keys() - answered) if question.kind == "enumerate" else 0

    def _lists_on(self, worker: str, node: Node) -> list[Sequence[Entry]]:
        return [each for each in self.lists[worker] if any(self._holds(node, entry.mention.place) for entry in each)]

    def _holds(self, node: Node, place: Node) -> bool:
        return all(tree.holds(value, own) for (tree, value), own in zip(self._domain.along(node), place, strict=True))

    def _rng(self, *about: str) -> Random:
        return Random(ascii((self._seed, about)))


def recorded(job: GatherJob, path: Path, seed: int) -> RecordedLists:
    """The file has `worker`, `name` and the job's attributes, in the order typed. `list` parts a worker's lists."""
    needed = [field.name for field in job.fields if field.needed]
    table = read_table(path, encoding=job.settings.encoding, required=["worker", "name", *job.domain.columns, *needed])
    if not len(table):
        raise InputError(f"{table.path} has no rows. Give it one for each name that a worker typed.")
    lists: defaultdict[str, defaultdict[str, list[Entry]]] = defaultdict(lambda: defaultdict(list))
    entries = read_entities(table, job.domain, job.fields)
    for worker, number, entry in zip(table.filled("worker"), table.optional("list"), entries, strict=True):
        lists[worker][number].append(entry)
    return RecordedLists(job.domain, {worker: list(own.values()) for worker, own in lists.items()}, seed)
