"""Group commit: a reply waits until what it reports is on the disk, and many replies share one flush."""

import asyncio

from starlette.types import ASGIApp, Message, Receive, Scope, Send

from orchestrator.market.storage.store import MarketStore


class FlushedReplies:
    """A flush takes milliseconds. One for each commit, on the event loop, would set the market's top speed."""

    def __init__(self, app: ASGIApp, store: MarketStore) -> None:
        self._app, self._store = app, store
        self._flushed = 0
        self._flushing: asyncio.Task[None] | None = None
        store.leave_flushing_to_caller()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        before = self._store.changes

        async def send_when_safe(message: Message) -> None:
            # A post that changed nothing may still report another's change: a repeat, or a requester's read.
            may_report_change = scope["method"] == "POST" or self._store.changes != before
            if message["type"] == "http.response.start" and may_report_change:
                await self._flush_through(self._store.changes)
            await send(message)

        await self._app(scope, receive, send_when_safe)

    async def _flush_through(self, change: int) -> None:
        while self._flushed < change:
            if not self._flushing or self._flushing.done():
                self._flushing = asyncio.create_task(self._flush())
            await asyncio.shield(self._flushing)

    async def _flush(self) -> None:
        covered = self._store.changes
        await asyncio.to_thread(self._store.flush)
        self._flushed = covered
