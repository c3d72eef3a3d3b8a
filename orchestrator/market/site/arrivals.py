"""The pages of a worker whom a recruiter sent. The secret in the visit's address stands in for a cookie."""

from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import Response

from orchestrator.market.admission import Admission
from orchestrator.market.core import Market
from orchestrator.market.limits import Throttles
from orchestrator.market.refusals import TurnedAway
from orchestrator.market.site.calls import Call, Endpoint
from orchestrator.market.site.frame import frame
from orchestrator.market.site.responses import redirect


def arrival(market: Market, throttles: Throttles, admission: Admission | None) -> Endpoint:
    async def arrive(request: Request) -> Response:
        call = Call(market, throttles, request)
        try:
            call.count()
            if admission is None:
                raise TurnedAway("This market takes no workers from a recruiter.", 404)
            admitted = await run_in_threadpool(admission.admit, dict(request.query_params))
            with market.transaction():
                token = market.visits.record(admitted)
        except TurnedAway as refusal:
            return call.notice(refusal)
        return redirect(f"/visit/{token}")

    return arrive


def visit(call: Call) -> Response:
    """Consent, then the HIT, then the way back. A post is the worker's consent."""
    market, here = call.market, call.request.url.path
    record = market.visits.with_token(call.path("token"))
    call.count(record["worker"])
    worker = market.workers.enrol(record["worker"], record["worker"])
    if call.request.method == "POST":
        call.require_own_page()
        market.visits.record_consent(record, call.field("shown"))
        changed = market.visits.consent_needed(market.visits.with_token(record["token"]))
        return redirect(f"{here}?changed" if changed else here)
    if text := market.visits.consent_needed(record):
        return call.page("consent", text=text, action=here, recruited=True)
    record = market.visits.serve(record, worker)
    if record["status"] == "Released":
        return call.page("notice", 410, message="This task was returned, or its time ran out.")
    if record["status"] != "Held":
        return redirect(record["finish_url"])
    hit, assignment = market.hits.get(record["hit_id"]), market.assignments.find(record["assignment_id"])
    return call.page("work", hit=hit, assignment=assignment, frame=frame(call, hit, assignment))
