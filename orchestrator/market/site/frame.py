"""The worker's side of MTurk's form protocol: the task in its frame, and the post that comes out of it.

A sandboxed frame sends no cookies, so here the assignment's id is the worker's credential.
"""

import re
from urllib.parse import quote, urlencode, urlsplit

from starlette.responses import Response

from orchestrator.images import linked, named_in
from orchestrator.market.refusals import TurnedAway, Withdrawn
from orchestrator.market.site.calls import Call
from orchestrator.market.site.responses import SANDBOX, framed_page, render, static_text
from orchestrator.market.storage.store import Row

PREVIEW = "ASSIGNMENT_ID_NOT_AVAILABLE"
SUBMIT_PATH = "/mturk/externalSubmit"

_WITHHELD = "data:image/svg+xml," + quote(
    '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 400 160"><path d="M0 0h400v160H0z" fill="#e4e8ee"/>'
    '<text x="200" y="85" text-anchor="middle" font-family="sans-serif">Accept the HIT to see this image.</text></svg>'
)
_AMAZON_SUBMIT = re.compile(rf"https://(?:www|workersandbox)\.mturk\.com(?={SUBMIT_PATH})")


def frame(call: Call, hit: Row, assignment: Row | None) -> dict[str, object]:
    """The attributes of the task's iframe. With no assignment, it is a preview."""
    query = {"assignmentId": assignment["id"] if assignment else PREVIEW, "hitId": hit["id"]}
    if assignment:
        query |= {"workerId": assignment["worker"], "turkSubmitTo": call.origin}
    address = urlsplit(hit["external_url"] or f"/task/{hit['id']}")
    return {
        "src": address._replace(query="&".join(filter(None, (address.query, urlencode(query))))).geturl(),
        # Another site's page may keep its own origin, which gives it nothing of ours.
        "sandbox": f"{SANDBOX} allow-same-origin" if hit["external_url"] else SANDBOX,
        "height": hit["frame_height"] or None,
    }


def task(call: Call) -> Response:
    """An HTMLQuestion's page. A form that names Amazon's address is pointed at ours."""
    hit = call.market.hits.find(call.path("hit"))
    assignment_id = call.request.query_params.get("assignmentId", PREVIEW)
    if assignment_id == PREVIEW:
        worker = call.signed_in()
        if call.market.workers.consent_needed(worker):
            raise TurnedAway("Please read the consent page first.")
        hit, drafts = call.market.offers.check(worker, hit, "Preview"), ""
    else:
        assignment = _assignment(call, assignment_id)
        if not hit or assignment["hit_id"] != hit["id"] or not assignment["live"]:
            raise TurnedAway("You no longer hold this HIT.", 410)
        if assignment["status"] != "Held":
            return _receipt()
        drafts = f"<script>{static_text('drafts.js')}</script>"
    if (html := call.market.hits.page(hit)) is None:
        raise TurnedAway("This HIT's page is on another site.", 404)
    html = linked(html, lambda name: _WITHHELD if assignment_id == PREVIEW else f"/image/{assignment_id}/{name}")
    return framed_page(_AMAZON_SUBMIT.sub("", html) + drafts)


def image(call: Call) -> Response:
    """One of a HIT's own images, for as long as the assignment is held."""
    assignment, hits = _assignment(call, call.path("assignment")), call.market.hits
    if assignment["status"] != "Held":
        raise TurnedAway("You no longer hold this HIT.", 410)
    return call.image(named_in(hits.page(hits.get(assignment["hit_id"])) or ""))


def submit(call: Call) -> Response:
    call.form += call.request.query_params.multi_items()
    assignment_id = call.field("assignmentId")
    if assignment_id == PREVIEW:
        raise TurnedAway("This is only a preview, so nothing was saved. Accept the HIT first.", 400)
    if not assignment_id:
        raise TurnedAway("The form did not say which assignment it is for, so nothing was saved.", 400)
    call.market.assignments.submit(_assignment(call, assignment_id), call.form)
    return _receipt()


def explain(call: Call, refusal: TurnedAway) -> Response:
    return framed_page(render("framed", refusal=str(refusal)), refusal.status)


def _receipt() -> Response:
    return framed_page(render("framed", refusal=None))


def _assignment(call: Call, assignment_id: str) -> Row:
    """A browser that is signed in as one invited worker is never served another's assignment."""
    assignment, holder = call.market.assignments.find(assignment_id), call.cookie_holder
    if not assignment or (holder and not assignment["pool"] and holder["id"] != assignment["worker"]):
        raise TurnedAway("You have no such assignment.", 404)
    call.count(assignment["worker"])
    if not assignment["pool"] and (worker := call.market.workers.find(assignment["worker"])):
        if not worker["token"]:
            raise Withdrawn(410)
        call.market.workers.note_seen(worker)
    return assignment
