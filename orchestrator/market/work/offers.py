"""Which HITs a worker may see and take."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from orchestrator.market.refusals import TurnedAway
from orchestrator.market.storage.store import MarketStore, Row
from orchestrator.market.work.assignments import Assignments
from orchestrator.market.work.qualifications import Qualifications, Requirement
from orchestrator.market.workers import Workers

MAX_HELD = 3  # so that nobody can sit on a round's HITs
MAX_COUNTED = 100  # the list says "100+" rather than count a large group

# Whether the row of `hits` is one that the worker ?1 may take, qualifications aside.
_FREE_TO_TAKE = """
    status = 'Assignable'
    AND NOT EXISTS (SELECT 1 FROM assignments WHERE hit = hits.number AND worker = ?1 AND live)
    AND NOT EXISTS (
        SELECT 1 FROM exclusion_keys AS wanted CROSS JOIN used_keys AS used
        WHERE wanted.hit = hits.number AND used.worker = ?1 AND used.key = wanted.key)
    AND NOT EXISTS (
        SELECT 1 FROM used_allowances
        WHERE worker = ?1 AND name = allowance AND uses > 0 AND uses + allowance_uses > allowance_limit)
"""


class Taken(TurnedAway):
    def __init__(self) -> None:
        super().__init__("This HIT is no longer available to you.", 409)


class Unqualified(TurnedAway):
    def __init__(self, unmet: list[Requirement], remedy: Row | None) -> None:
        super().__init__("You don't qualify for this HIT.")
        self.unmet = unmet
        self.remedy = remedy  # a qualification type that the worker can go for


@dataclass(frozen=True)
class HitGroup:
    """A line in a worker's list: HITs that look alike, though their length and pay may differ."""

    hit: Row  # the one that they would get
    count: int
    unmet: list[Requirement]
    may_preview: bool
    remedy: Row | None

    @property
    def within_reach(self) -> bool:
        return not self.unmet or bool(self.remedy)


class Offers:
    def __init__(
        self, store: MarketStore, workers: Workers, qualifications: Qualifications, assignments: Assignments
    ) -> None:
        self._store, self._workers = store, workers
        self._qualifications, self._assignments = qualifications, assignments

    def groups(self, worker: Row) -> list[HitGroup]:
        groups = []
        for hit_type in self._types(worker, ""):
            unmet = self._qualifications.unmet(worker, hit_type)
            if not _guards(unmet, "Discover") and (hit := self._next_of_type(worker, "", hit_type["type_id"])):
                count = self._store.value(
                    f"SELECT count(*) FROM (SELECT 1 FROM hits WHERE {_FREE_TO_TAKE} "
                    "AND pool = '' AND type_id = ?2 LIMIT ?3)",
                    *(worker["id"], hit_type["type_id"], MAX_COUNTED),
                )
                remedy = self._qualifications.within_reach(worker["id"], unmet)
                groups.append(HitGroup(hit, count, unmet, not _guards(unmet, "Preview"), remedy))
        lines: dict[tuple[str, ...], HitGroup] = {}
        for group in sorted(groups, key=lambda group: (bool(group.unmet), group.hit["number"])):
            look = (group.hit["title"], group.hit["description"], repr(group.unmet))
            first = lines.get(look)
            lines[look] = replace(first, count=min(first.count + group.count, MAX_COUNTED)) if first else group
        return list(lines.values())

    def check(self, worker: Row, hit: Row | None, action: str) -> Row:
        """The HIT, if the worker may "Preview" or "Accept" it."""
        if not hit or hit["pool"]:
            raise TurnedAway("There is no such HIT.", 404)
        if self._workers.is_blocked(worker):
            raise TurnedAway("The requester has closed their HITs to you.")
        if not self._store.row(f"SELECT 1 FROM hits WHERE {_FREE_TO_TAKE} AND id = ?2", worker["id"], hit["id"]):
            raise Taken
        if _guards(unmet := self._qualifications.unmet(worker, hit), action):
            raise Unqualified(unmet, self._qualifications.within_reach(worker["id"], unmet))
        return hit

    def accept(self, worker: Row, hit: Row | None) -> str:
        """The id of the worker's assignment for this very HIT. Accepting twice gives the same one."""
        held = self._assignments.held_by(worker["id"])
        if same := [each for each in held if hit and each["hit_id"] == hit["id"]]:
            return str(same[0]["id"])
        hit = self.check(worker, hit, "Accept")
        if len(held) >= MAX_HELD:
            raise TurnedAway(f"You already hold {MAX_HELD} HITs. Submit or return one of them first.", 409)
        return self._assignments.start(hit, worker["id"])

    def accept_like(self, worker: Row, model: Row) -> str | None:
        """An assignment for a HIT with the model's title, and if possible its type."""
        hit = self._first_open(worker, "", [model]) or self._first_open(
            worker, "", [each for each in self._types(worker, "") if each["title"] == model["title"]]
        )
        return self.accept(worker, hit) if hit else None

    def next_in_pool(self, worker: Row, pool: str) -> Row | None:
        return self._first_open(worker, pool, list(self._types(worker, pool)))

    def _first_open(self, worker: Row, pool: str, types: list[Row]) -> Row | None:
        qualified = (each for each in types if not self._qualifications.unmet(worker, each))
        hits = (self._next_of_type(worker, pool, each["type_id"]) for each in qualified)
        return min(filter(None, hits), key=lambda hit: hit["number"], default=None)

    def _types(self, worker: Row, pool: str) -> Iterator[Row]:
        """Those that have HITs on offer, found by skipping through the index rather than reading it."""
        type_id = ""
        while not self._workers.is_blocked(worker) and (
            found := self._store.row(
                "SELECT * FROM hit_types WHERE type_id = "
                "(SELECT min(type_id) FROM hits WHERE status = 'Assignable' AND pool = ? AND type_id > ?)",
                *(pool, type_id),
            )
        ):
            type_id = found["type_id"]
            yield found

    def _next_of_type(self, worker: Row, pool: str, type_id: str) -> Row | None:
        """The search starts after the worker's latest HIT, so it doesn't slow down as they do more."""
        for side in (">", "<="):
            if hit := self._store.row(
                f"SELECT * FROM hits JOIN hit_types USING (type_id) WHERE {_FREE_TO_TAKE} "
                f"AND pool = ?2 AND type_id = ?3 AND number {side} ?4 ORDER BY number LIMIT 1",
                *(worker["id"], pool, type_id, worker["last_hit"]),
            ):
                return hit
        return None


def _guards(unmet: list[Requirement], action: str) -> bool:
    """ActionsGuarded is Accept, PreviewAndAccept or DiscoverPreviewAndAccept."""
    return any(action in requirement["ActionsGuarded"] for requirement in unmet)
