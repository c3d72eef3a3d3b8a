"""The participant group that the study turns away: barred workers, and those who would find no work.

Whether a running study follows its group is unconfirmed, so our market keeps the same people from the
same HITs. They must then be paid for no work, and if that happens often the study takes newcomers only.
"""

from collections.abc import Sequence
from contextlib import suppress
from math import ceil

from orchestrator.campaign.storage.books import Books
from orchestrator.campaign.storage.hits import Hit
from orchestrator.marketplaces.prolific.account import ProlificAccount
from orchestrator.marketplaces.prolific.api.client import Declined
from orchestrator.marketplaces.prolific.api.records import Filter, RemoteStudy
from orchestrator.marketplaces.prolific.storage.studies import Study

TOLERATED_WASTE = 0.02  # the share of paid places that may find no work


class BlockList:
    def __init__(self, books: Books, account: ProlificAccount) -> None:
        self._books, self._store, self._account = books, books.store, account

    def filter(self) -> Filter:
        return {"filter_id": "participant_group_blocklist", "selected_values": [self._group()]}

    def update(self, study: Study, remote: RemoteStudy, on_offer: Sequence[Hit], *, rush: bool) -> None:
        """While places are going fast, nobody is let in who may find only HITs that they can't take.

        Once they are not, only those are kept out who can take none, so that a small pool can finish the work.
        """
        wanted = set(self._store.column("SELECT worker FROM workers WHERE barred"))
        if self._account.table.max_submissions > 1:
            busy = set(self._store.column("SELECT worker FROM submissions WHERE stage = 'watched' AND work IS NULL"))
            shut_out = [self._books.hits.shut_out(hit) for hit in on_offer]
            wanted |= busy | self._at_their_share(on_offer)
            wanted |= set.union(*shut_out) if rush or busy else set.intersection(*shut_out)
            self._limit_repeats(study, remote, rush=rush or bool(busy))
        self._list(wanted)

    def _limit_repeats(self, study: Study, remote: RemoteStudy, *, rush: bool) -> None:
        idle = self._store.one("SELECT count(*) FROM submissions WHERE work = 'no work' AND study = ?", study.number)
        usual = self._account.table.max_submissions
        limit = 1 if rush and idle > max(1, TOLERATED_WASTE * study.taken) else usual
        if limit != (remote.max_submissions or usual):
            with suppress(Declined):  # it only saves money, so the study goes on without it
                self._account.prolific.limit_repeats(study.id, limit)

    def _list(self, wanted: set[str]) -> None:
        """An edit that was cut short leaves people who may or may not be in the group."""
        listed, doubtful = (set(self._store.get(name, ())) for name in ("kept_out", "maybe_kept_out"))
        add, remove = wanted - listed, (listed | doubtful) - wanted
        if add or remove:
            self._store.set(kept_out=sorted(listed & wanted), maybe_kept_out=sorted(add | remove))
            self._account.prolific.edit_group(self._group(), add, remove)
            self._store.set(kept_out=sorted(wanted), maybe_kept_out=[])

    def _at_their_share(self, hits: Sequence[Hit]) -> set[str]:
        limit = ceil(self._account.settings.worker_share * self._store.get("ordered"))
        room = limit - max(len(hit.fields) for hit in hits)
        return set(self._store.column("SELECT worker FROM workers WHERE answers > max(?, 0)", room))

    def _group(self) -> str:
        if not self._store.get("group"):
            name = f"Kept out of campaign {self._books.hits.campaign_id}"
            self._store.set(group=self._account.prolific.group(self._account.workspace.id, name))
        return str(self._store.get("group"))
