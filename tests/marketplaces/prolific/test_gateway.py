"""The forms of reply that Prolific's documents allow, and that the stand-in doesn't happen to use."""

from contextlib import closing, contextmanager

import pytest
from starlette.requests import Request
from starlette.responses import JSONResponse, RedirectResponse, Response

from orchestrator.errors import OrchestratorError
from orchestrator.market.server import serving
from orchestrator.marketplaces.prolific.api.client import Declined, ProlificClient
from orchestrator.marketplaces.prolific.api.gateway import ProlificGateway


@contextmanager
def answering(reply):
    async def app(scope, receive, send):
        await reply(Request(scope))(scope, receive, send)

    with serving(app) as url, closing(ProlificClient(url, "s3cret")) as client:
        yield ProlificGateway(client)


@pytest.mark.parametrize(
    "response",
    [
        JSONResponse({"error": {"title": "Invalid data", "detail": {"reward": ["Too low."]}}}, 400),
        JSONResponse({"title": "Invalid data", "detail": ["Too low."]}, 400),
        JSONResponse({"message": "No", "detail": "Too low."}, 422),
        Response("<h1>Too low.</h1> Authorization: Token s3cret", 403),
    ],
)
def test_each_form_of_error_is_quoted_without_the_token(response):
    with answering(lambda _: response) as prolific, pytest.raises(Declined, match="Too low") as raised:
        prolific.price(1, 1)
    assert "s3cret" not in str(raised.value)


@pytest.mark.parametrize("total", [0, 100, 250])
def test_a_list_without_links_is_read_to_its_end(total):
    def reply(request):
        start = (int(request.query_params["page"]) - 1) * 100
        results = [{"id": str(n), "participant_id": "p", "status": "ACTIVE"} for n in range(total)[start : start + 100]]
        return JSONResponse({"results": results}, 404 if start and not results else 200)

    with answering(reply) as prolific:
        assert sum(map(len, prolific.submissions("study"))) == total


def test_a_price_with_a_fraction_of_a_cent_is_rounded_up():
    with answering(lambda _: JSONResponse({"total_cost": 133.3})) as prolific:
        assert prolific.price(100, 1) == 134


@pytest.mark.parametrize("response", [Response("<html>"), JSONResponse({"id": 1}), RedirectResponse("/elsewhere")])
def test_a_server_that_is_not_prolific_gets_a_plain_message(response):
    with answering(lambda _: response) as prolific:
        for call in (prolific.workspaces, lambda: prolific.study("study")):
            with pytest.raises(OrchestratorError, match="Prolific"):
                call()
