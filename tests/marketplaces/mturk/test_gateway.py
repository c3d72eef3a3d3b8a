"""The gateway, against servers that page and reply as they please."""

from contextlib import closing

import pytest
from starlette.applications import Starlette
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from orchestrator.market.server import serving
from orchestrator.marketplaces.mturk.client import MturkClient
from orchestrator.marketplaces.mturk.gateway import MturkGateway

KEYS = {"aws_access_key_id": "id", "aws_secret_access_key": "secret"}
ITEM = {
    **dict.fromkeys(("HITId", "AssignmentId", "WorkerId", "Reason", "HITStatus", "AssignmentStatus"), "A1"),
    **dict.fromkeys(("CreationTime", "AcceptTime", "SubmitTime", "MaxAssignments"), 1),
    **dict.fromkeys(("NumberOfAssignmentsAvailable", "NumberOfAssignmentsPending"), 0),
    **dict.fromkeys(("Reward", "BonusAmount"), "0.10"),
}


@pytest.mark.parametrize("count", [0, 100, 101, 1001])
def test_every_list_is_read_to_its_end_past_an_empty_page(count):
    sizes = [0, *(min(100, count - start) for start in range(0, count, 100)), 0]

    async def page(request):
        number = int((await request.json()).get("NextToken", 0))
        items = dict.fromkeys(("HITs", "Assignments", "BonusPayments"), [ITEM] * sizes[number])
        return JSONResponse(items | ({"NextToken": str(number + 1)} if number + 1 < len(sizes) else {}))

    with (
        serving(Starlette(routes=[Route("/", page, methods=["POST"])])) as url,
        closing(MturkClient(url, KEYS)) as client,
    ):
        gateway = MturkGateway(client, ours=False)
        assert len(list(gateway.hits())) == len(gateway.assignments("H")) == len(gateway.bonuses("H")) == count


def test_a_reply_that_a_proxy_cut_short_is_fetched_again_and_its_extra_date_is_ignored():
    bodies = iter([b'{"AvailableBal', b'{"AvailableBalance": "1.00"}'])
    dates = {"Date": "Mon, 04 Jan 2027 00:00:00 GMT, Thu, 01 Jan 1970 00:01:00 GMT"}
    app = Starlette(routes=[Route("/", lambda _: Response(next(bodies), headers=dates), methods=["POST"])])
    with serving(app) as url, closing(MturkClient(url, KEYS)) as client:
        assert (MturkGateway(client, ours=False).account().balance, client.now()) == (100, 60)
