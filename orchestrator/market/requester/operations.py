"""What the groups of operations share: paging, request tokens and worker ids."""

import re
from collections.abc import Callable, Sequence

from orchestrator.market.core import Market
from orchestrator.market.refusals import RequestError, invalid
from orchestrator.market.requester.shapes import Reply
from orchestrator.market.storage.store import Row

PAGE_SIZE = 10
TOKEN_SECONDS = 86_400


class Operations:
    """Each public method of a subclass is the operation of that name, and its arguments are the request's
    members: `get_hit(hit_id)` serves GetHIT with HITId. Its annotations are checked before it is called.
    """

    def __init__(self, market: Market) -> None:
        self._market, self._store = market, market.store

    def _page(
        self,
        member: str,
        describe: Callable[[Row], Reply],
        query: str,
        params: Sequence[object],
        size: int,
        token: str | None,
        *,
        newest_first: bool = False,
    ) -> Reply:
        """One page of a query that ends in its WHERE clause.

        Every page with items has a NextToken, the last one too, as some clients rely on that. The token is
        the last item's number, so changes between two pages never make the listing skip or repeat.
        """
        beyond, order, start = ("<", "DESC", 2**62) if newest_first else (">", "ASC", 0)
        rows = self._store.rows(
            f"{query} AND number {beyond} ? ORDER BY number {order} LIMIT ?", *params, int(token or start), size
        )
        page = {"NumResults": len(rows), member: [describe(row) for row in rows]}
        return {**page, "NextToken": str(rows[-1]["number"])} if rows else page

    def _earlier_use(self, operation: str, token: str | None) -> Row | None:
        return self._store.row(
            "SELECT * FROM tokens WHERE operation = ? AND token = ? AND used_at > ?",
            *(operation, token, self._store.now - TOKEN_SECONDS),
        )

    def _remember(self, operation: str, token: str | None, hit_id: str | None = None) -> None:
        if token:
            self._store.run("REPLACE INTO tokens VALUES (?, ?, ?, ?)", operation, token, hit_id, self._store.now)

    def _only_once(self, operation: str, token: str | None) -> None:
        if self._earlier_use(operation, token):
            raise RequestError("DuplicateCall", f'The idempotency token "{token}" has already been processed.')
        self._remember(operation, token)

    def _check_worker(self, worker_id: str) -> None:
        """Recruited and recorded workers keep their own ids, which need not have MTurk's shape."""
        if not re.fullmatch(r"A[A-Z0-9]{1,63}", worker_id) and not self._market.workers.find(worker_id):
            raise invalid(f"{worker_id!r} is not a WorkerId.")
