"""The market as an ASGI app: every address that it answers at."""

from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route
from starlette.types import ASGIApp

from orchestrator.market.admission import ARRIVAL_PATH, HEALTH_PATH, Admission
from orchestrator.market.core import Market
from orchestrator.market.limits import Rates, Throttles
from orchestrator.market.refusals import TurnedAway
from orchestrator.market.requester.endpoint import RequesterApi
from orchestrator.market.site import arrivals, frame, views
from orchestrator.market.site.calls import Call, View, endpoint
from orchestrator.market.site.responses import STATIC_TYPES, static_file
from orchestrator.market.storage.flushing import FlushedReplies

FRAMED: list[tuple[str, str, View]] = [
    ("GET", "/task/{hit}", frame.task),
    ("GET", "/image/{assignment}/{name}", frame.image),
    ("POST", frame.SUBMIT_PATH, frame.submit),
    ("POST", f"/{frame.SUBMIT_PATH}", frame.submit),  # from pages that expect turkSubmitTo to end in a slash
]
PAGES: list[tuple[str, str, View]] = [
    ("GET", "/work/{assignment}", views.work),
    ("POST", "/work/{assignment}/next", views.next_hit),
    ("POST", "/work/{assignment}/return", views.give_back),
    ("POST", "/hit/{hit}/accept", views.accept),
    ("GET", "/hit/{hit}", views.preview),
    ("GET", "/", views.home),
    ("GET", "/earnings", views.earnings),
    ("GET POST", "/join/{token}", views.join),
    ("GET", "/welcome", views.welcome),
    ("GET POST", "/consent", views.consent),
    ("POST", "/leave", views.leave),
    ("POST", "/qualify/{kind}", views.qualify),
    ("GET POST", "/test/{kind}", views.test),
    ("GET", "/test/{kind}/image/{name}", views.test_image),
    ("GET POST", "/visit/{token}", arrivals.visit),
]


def create_app(market: Market, *, admission: Admission | None = None, rates: Rates | None = None) -> ASGIApp:
    """With no `rates`, nobody is throttled.

    Handlers use the database from the event loop itself. They take well under a millisecond, and SQLite has
    one writer anyway, so threads would add only contention.
    """
    throttles = Throttles(rates)
    with market.transaction():
        market.keys()

    async def health(request: Request) -> Response:
        return JSONResponse({"AccountId": market.id, "Admission": admission is not None})

    async def static(request: Request) -> Response:
        name = request.path_params["name"]
        return static_file(name) if name in STATIC_TYPES else await not_found(request)

    async def nothing_to_show(request: Request, error: Exception) -> Response:
        return Call(market, throttles, request).notice(TurnedAway("There is nothing to show at this address.", 405))

    async def not_found(request: Request, error: Exception | None = None) -> Response:
        return Call(market, throttles, request).notice(TurnedAway("There is no such page.", 404))

    routes = [
        Route("/", RequesterApi(market, throttles).serve, methods=["POST"]),
        *(
            Route(path, endpoint(market, throttles, view, explain), methods=methods.split())
            for table, explain in ((FRAMED, frame.explain), (PAGES, views.explain))
            for methods, path, view in table
        ),
        Route(ARRIVAL_PATH, arrivals.arrival(market, throttles, admission)),
        Route(HEALTH_PATH, health),
        Route("/static/{name}", static),
    ]
    app = Starlette(routes=routes, exception_handlers={404: not_found, 405: nothing_to_show})
    return FlushedReplies(app, market.store) if market.store.durable else app
