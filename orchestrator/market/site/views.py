"""The pages of a worker who was invited: joining, the list of HITs, working, tests and earnings."""

from collections.abc import Callable
from functools import wraps

from starlette.responses import Response

from orchestrator.errors import InputError
from orchestrator.market.refusals import TurnedAway
from orchestrator.market.site.calls import Call, View
from orchestrator.market.site.frame import frame
from orchestrator.market.site.responses import redirect
from orchestrator.market.storage.store import Row
from orchestrator.market.work import qualification_tests
from orchestrator.market.work.assignments import GIVEN_UP
from orchestrator.market.work.offers import MAX_COUNTED, Unqualified
from orchestrator.market.workers import MAX_NAME

HISTORY = 100  # submissions on the earnings page


def explain(call: Call, refusal: TurnedAway) -> Response:
    if isinstance(refusal, Unqualified) and refusal.remedy:
        return call.page("qualify", refusal.status, kind=refusal.remedy)
    return call.notice(refusal)


def with_consent(view: Callable[[Call, Row], Response]) -> View:
    """For a view that only a signed-in worker who has agreed to the consent text may reach."""

    @wraps(view)
    def guarded(call: Call) -> Response:
        worker = call.signed_in()
        if text := call.market.workers.consent_needed(worker):
            return call.page("consent", 200 if call.request.method == "GET" else 403, text=text, action="/consent")
        return view(call, worker)

    return guarded


# Coming and going


def join(call: Call) -> Response:
    """A personal link signs its worker in. The open link asks a newcomer for a name to be paid under."""
    workers, token = call.market.workers, call.path("token")
    if worker := workers.with_token(token):
        call.count(worker["id"])
        return call.sign_in(redirect("/"), token)
    if not workers.is_open_link(token):
        raise TurnedAway("This link is not valid, or was withdrawn. Ask the requester for a new one.", 404)
    call.count()
    if call.cookie_holder:
        return redirect("/")
    if call.request.method != "POST":
        return call.page("join", max_name=MAX_NAME)
    call.require_own_page()
    try:
        return call.sign_in(redirect("/welcome"), workers.sign_up(call.field("name")))
    except InputError as error:
        raise TurnedAway(str(error), 400) from None


def welcome(call: Call) -> Response:
    return call.page("welcome", link=f"{call.origin}/join/{call.signed_in()['token']}")


def consent(call: Call) -> Response:
    call.market.workers.record_consent(call.signed_in())
    return redirect("/")


def leave(call: Call) -> Response:
    call.signed_in()
    return call.sign_out(redirect("/"))


# Working


@with_consent
def home(call: Call, worker: Row) -> Response:
    return call.page(
        "home",
        held=call.market.assignments.held_by(worker["id"]),
        groups=call.market.offers.groups(worker),
        blocked=call.market.workers.is_blocked(worker),
        finished="finished" in call.request.query_params,
        max_counted=MAX_COUNTED,
    )


@with_consent
def preview(call: Call, worker: Row) -> Response:
    hit = call.market.offers.check(worker, call.market.hits.find(call.path("hit")), "Preview")
    return call.page("preview", hit=hit, frame=frame(call, hit, None))


@with_consent
def accept(call: Call, worker: Row) -> Response:
    """With `or_similar`, a HIT that somebody else got to first is replaced by one like it."""
    hit = call.market.hits.find(call.path("hit"))
    try:
        return redirect(f"/work/{call.market.offers.accept(worker, hit)}")
    except TurnedAway as refusal:
        if not (hit and refusal.status == 409 and call.field("or_similar")):
            raise
        return _on_to_next(call, worker, hit)


@with_consent
def work(call: Call, worker: Row) -> Response:
    assignment = _own_assignment(call, worker)
    if assignment["status"] in GIVEN_UP:
        raise TurnedAway(GIVEN_UP[assignment["status"]], 410)
    hit = call.market.hits.get(assignment["hit_id"])
    if assignment["status"] != "Held":
        return call.page("submitted", assignment=assignment)
    return call.page("work", hit=hit, assignment=assignment, frame=frame(call, hit, assignment))


@with_consent
def next_hit(call: Call, worker: Row) -> Response:
    return _on_to_next(call, worker, call.market.hits.get(_own_assignment(call, worker)["hit_id"]))


def give_back(call: Call) -> Response:
    call.market.assignments.give_back(_own_assignment(call, call.signed_in()))
    return redirect("/")


def earnings(call: Call) -> Response:
    worker = call.signed_in()["id"]
    history = call.market.assignments.history(worker, HISTORY)
    return call.page("earnings", totals=call.market.accounts.earnings(worker), history=history, most=HISTORY)


def _on_to_next(call: Call, worker: Row, model: Row) -> Response:
    assignment_id = call.market.offers.accept_like(worker, model)
    return redirect(f"/work/{assignment_id}" if assignment_id else "/?finished")


def _own_assignment(call: Call, worker: Row) -> Row:
    assignment = call.market.assignments.find(call.path("assignment"))
    if not assignment or assignment["worker"] != worker["id"]:
        raise TurnedAway("You have no such assignment.", 404)
    return assignment


# Qualification tests


@with_consent
def qualify(call: Call, worker: Row) -> Response:
    kind = call.market.qualifications.request(call.path("kind"), worker["id"])
    return redirect(f"/test/{kind['id']}" if kind["test"] else "/")


@with_consent
def test(call: Call, worker: Row) -> Response:
    qualifications, type_id = call.market.qualifications, call.path("kind")
    if not (kind := qualifications.find_type(type_id)):
        raise TurnedAway("There is no such test.", 404)
    if call.request.method == "POST":
        qualifications.finish_test(type_id, worker["id"], call.form)
        return redirect(f"/test/{type_id}")
    if seconds := qualifications.seconds_left(kind, worker["id"]):
        return call.page("test", kind=kind, blocks=qualification_tests.read_test(kind["test"]), seconds=seconds)
    if record := qualifications.record(type_id, worker["id"]):
        return call.page("notice", message=f"Thank you for taking the test. Your score is {record['value']}.")
    raise TurnedAway("You are not taking this test, or its time has run out.", 410)
