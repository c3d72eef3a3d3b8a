"""The pages of a worker who was invited: joining, the list of HITs, working, tests and earnings."""

from collections.abc import Callable
from functools import partial, wraps

from starlette.responses import Response

from orchestrator.errors import InputError
from orchestrator.market.refusals import TurnedAway
from orchestrator.market.site.calls import Call, View
from orchestrator.market.site.frame import frame
from orchestrator.market.site.responses import redirect
from orchestrator.market.storage.store import Row
from orchestrator.market.work import qualification_tests
from orchestrator.market.work.assignments import GIVEN_UP
from orchestrator.market.work.offers import MAX_COUNTED, Taken, Unqualified
from orchestrator.market.workers import MAX_NAME, digest, new_token

HISTORY = 100  # submissions on the earnings page


def explain(call: Call, refusal: TurnedAway) -> Response:
    if isinstance(refusal, Unqualified):
        with call.market.transaction():
            return call.page("qualify", refusal.status, refusal=refusal, tests=call.market.qualifications)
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
    name, nonce = call.field("name"), call.field("nonce")
    form = partial(call.page, "join", max_name=MAX_NAME, name=name, nonce=nonce or new_token())
    if call.request.method != "POST":
        return form(problem=None)
    call.require_own_page()
    try:
        own_token = workers.sign_up(name, nonce)
    except InputError:
        return form(400, problem="length")
    return call.sign_in(redirect("/welcome"), own_token) if own_token else form(409, problem="taken")


def welcome(call: Call) -> Response:
    return call.page("welcome", link=_own_link(call), leaving=False)


def consent(call: Call) -> Response:
    """The list asks again if the text has changed since their page was shown."""
    workers, worker = call.market.workers, call.signed_in()
    text, shown = workers.consent_needed(worker), call.field("shown")
    workers.record_consent(worker, shown)
    return redirect("/?changed" if text and shown and shown != digest(text) else "/")


def leave(call: Call) -> Response:
    """Nobody was sent a link who joined by the open one, so they are shown theirs first."""
    if call.signed_in()["self_named"] and not call.field("saved"):
        return call.page("welcome", link=_own_link(call), leaving=True)
    return call.sign_out(redirect("/"))


def _own_link(call: Call) -> str:
    return f"{call.origin}/join/{call.signed_in()['token']}"


# Working


@with_consent
def home(call: Call, worker: Row) -> Response:
    return call.page(
        "home",
        held=call.market.assignments.held_by(worker["id"]),
        groups=call.market.offers.groups(worker),
        blocked=call.market.workers.is_blocked(worker),
        outlook=call.market.projects.outlook(worker),
        tests=call.market.qualifications,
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
    except Taken:
        if not (hit and call.field("or_similar")):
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
    """A HIT with the same title that they already hold comes first."""
    done = _own_assignment(call, worker)
    for held in call.market.assignments.held_by(worker["id"]):
        if held["title"] == done["title"]:
            return redirect(f"/work/{held['id']}")
    return _on_to_next(call, worker, call.market.hits.get(done["hit_id"]))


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
        blocks = qualification_tests.read_test(kind["test"])
        return call.page("test", kind=kind, blocks=blocks, seconds=seconds, tests=qualifications)
    if record := qualifications.record(type_id, worker["id"]):
        return call.page("verdict", kind=kind, record=record, tests=qualifications)
    raise TurnedAway("The test is not running, or its time has run out. Start it from the list of HITs.", 410)


def test_image(call: Call) -> Response:
    """One of a test's own images, for as long as the worker is taking it."""
    qualifications, worker = call.market.qualifications, call.signed_in()
    kind = qualifications.find_type(call.path("kind"))
    if not (kind and qualifications.seconds_left(kind, worker["id"])):
        raise TurnedAway("The test is not running.", 410)
    return call.image(qualification_tests.images_in(kind["test"]))
