"""The rows of each data table as the last tick saw them, as digests."""

import json
from array import array
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from hashlib import blake2b

from orchestrator.campaign.storage.store import Store


def number_of(text: str) -> int:
    return int.from_bytes(blake2b(text.encode(), digest_size=8).digest())


@dataclass(frozen=True)
class Inventory:
    columns: Sequence[str]
    ids: Sequence[int]
    digests: Sequence[int]


class Inventories:
    def __init__(self, store: Store) -> None:
        self._store = store

    def get(self, setting: str) -> Inventory | None:
        row = self._store.run("SELECT columns, ids, digests FROM inventories WHERE setting = ?", setting).fetchone()
        return Inventory(json.loads(row[0]), array("Q", row[1]), array("Q", row[2])) if row else None

    def put(self, setting: str, now: Inventory) -> None:
        earlier = self._store.run("SELECT ids, former_ids FROM inventories WHERE setting = ?", setting).fetchone()
        former = set(array("Q", b"".join(earlier or ()))).difference(now.ids)
        blobs = (array("Q", part).tobytes() for part in (now.ids, now.digests, former))
        self._store.run("REPLACE INTO inventories VALUES (?, ?, ?, ?, ?)", setting, json.dumps(now.columns), *blobs)

    def once_had(self, name: str) -> bool:
        """Whether a row has ever had this id."""
        return number_of(name) in self._every_id

    @cached_property
    def _every_id(self) -> set[int]:
        rows = self._store.run("SELECT ids, former_ids FROM inventories")
        return set(array("Q", b"".join(blob for row in rows for blob in row)))
