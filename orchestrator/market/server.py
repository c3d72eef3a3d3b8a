"""Serving an app over HTTP, in the foreground or in a thread."""

import asyncio
import socket
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from ipaddress import ip_address

import uvicorn
from starlette.types import ASGIApp
from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

from orchestrator.errors import OrchestratorError
from orchestrator.market.limits import MAX_HEAD
from orchestrator.system import allow_descriptors

LOOPBACK = "127.0.0.1"
BACKLOG = 2048
KEEP_ALIVE_SECONDS = 130  # longer than a proxy keeps an idle connection, so that it is the one to hang up
SHUTDOWN_SECONDS = 5
SPARE_DESCRIPTORS = 64  # for the database, templates and calls to Prolific


def listen(host: str = LOOPBACK, port: int = 0) -> socket.socket:
    """A socket that already queues connections, so callers need not wait for the server to start."""
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family, backlog=BACKLOG)
    except OSError as error:
        raise OrchestratorError(
            f"The market can't listen on {host}, port {port}: {error.strerror}. Choose another --host or --port."
        ) from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def url_of(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    host = {"0.0.0.0": LOOPBACK, "::": "::1"}.get(host, host)
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


def is_loopback(listener: socket.socket) -> bool:
    return ip_address(listener.getsockname()[0]).is_loopback


class _BoundedProtocol(HttpToolsProtocol):
    """Uvicorn's own would keep a head of any size in memory, and idle connections until no descriptor is left."""

    _head_room = MAX_HEAD
    _in_body = False

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        """Past the limit, an idle connection makes way. If all are busy, the new one is closed."""
        super().connection_made(transport)
        if len(self.connections) > allow_descriptors() - SPARE_DESCRIPTORS:
            others = (each for each in self.connections if isinstance(each, _BoundedProtocol) and each is not self)
            next((each for each in others if each._is_idle()), self).transport.close()

    def _is_idle(self) -> bool:
        return not self.transport.is_closing() and (self.cycle is None or self.cycle.response_complete)

    def data_received(self, data: bytes | memoryview) -> None:
        data = bytes(data)
        if self._in_body:
            super().data_received(data)
        elif not self._head_room:
            self.send_400_response(f"The request's address and headers pass the limit of {MAX_HEAD:,} bytes.")
        else:
            first, rest = data[: self._head_room], data[self._head_room :]
            self._head_room -= len(first)
            super().data_received(first)
            if rest and not self.transport.is_closing():
                self.data_received(rest)

    def on_headers_complete(self) -> None:
        self._in_body = True
        super().on_headers_complete()

    def on_message_complete(self) -> None:
        self._in_body, self._head_room = False, MAX_HEAD
        super().on_message_complete()


def _config(app: ASGIApp) -> uvicorn.Config:
    """There is no access log, because addresses hold secrets."""
    return uvicorn.Config(
        app,
        interface="asgi3",
        http=_BoundedProtocol,
        ws="none",
        lifespan="off",
        log_config=None,
        access_log=False,
        server_header=False,
        date_header=False,  # the requester API sends the market's own time
        backlog=BACKLOG,
        timeout_keep_alive=KEEP_ALIVE_SECONDS,
        timeout_graceful_shutdown=SHUTDOWN_SECONDS,
    )


def serve(app: ASGIApp, listener: socket.socket) -> None:
    """Until the process is interrupted or terminated.

    Windows's default loop closes the listener when a client resets its connection (CPython issue 93821).
    """
    with asyncio.Runner(loop_factory=asyncio.SelectorEventLoop) as runner:
        runner.run(uvicorn.Server(_config(app)).serve([listener]))


class _PromptServer(uvicorn.Server):
    """Stops when told to. Uvicorn's own way, which polls and then waits, takes a fifth of a second."""

    def __init__(self, app: ASGIApp) -> None:
        super().__init__(_config(app))
        self.stopping = asyncio.Event()

    async def main_loop(self) -> None:
        await self.stopping.wait()

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        for server in self.servers:
            server.close()
        for connection in list(self.server_state.connections):
            connection.transport.abort()
        await asyncio.sleep(0)


@contextmanager
def serving(app: ASGIApp) -> Iterator[str]:
    """Serve from a thread, on a free loopback port. Gives the URL."""
    server, loop = _PromptServer(app), asyncio.SelectorEventLoop()

    def run() -> None:
        with asyncio.Runner(loop_factory=lambda: loop) as runner:
            runner.run(server.serve([listener]))

    with listen() as listener:
        url, thread = url_of(listener), threading.Thread(target=run, name="market", daemon=True)
        thread.start()
        try:
            yield url
        finally:
            loop.call_soon_threadsafe(server.stopping.set)
            thread.join()
