import sqlite3
from contextlib import closing
from datetime import UTC, datetime, timedelta

import httpx
import pytest
from botocore import auth

from orchestrator.errors import OrchestratorError
from orchestrator.market.app import create_app
from orchestrator.market.core import Market
from orchestrator.market.limits import MAX_BODY, MAX_HEAD, Rates
from orchestrator.market.server import serving
from tests.market.harness import client_for, refused


def test_only_the_markets_own_keys_reach_the_api(place):
    market = place.market
    with refused("UnrecognizedClientException"):
        client_for(place.url, "MKOTHER", market.secret).get_account_balance()
    with refused("InvalidSignatureException"):
        client_for(place.url, market.key_id, "wrong").get_account_balance()
    place.http.get(market.invite("AANN"))
    headers = place.signed("ListHITs", b"{}")
    for body, sent in [
        (b"{}", {name: value for name, value in headers.items() if name != "Authorization"}),
        (b'{"MaxResults": 1}', headers),
        (b"{}", headers | {"X-Amz-Target": headers["X-Amz-Target"].replace("ListHITs", "ListWorkerBlocks")}),
    ]:
        reply = place.http.post("/", content=body, headers=sent)
        assert (reply.status_code, reply.json()["__type"].endswith("Exception")) == (400, True)
    assert place.http.post("/", content=b"{}", headers=headers).is_success


def test_a_signature_is_good_for_fifteen_minutes_of_the_wall_clock(place, monkeypatch):
    monkeypatch.setattr(auth, "get_current_datetime", lambda: datetime.now(UTC) + timedelta(minutes=5))
    place.mturk.get_account_balance()
    monkeypatch.setattr(auth, "get_current_datetime", lambda: datetime.now(UTC) - timedelta(minutes=16))
    with refused("InvalidSignatureException", "expired"):
        place.mturk.get_account_balance()


@pytest.mark.parametrize("body", [b"[]", b"{", b"\xff", b"[" * 100_000, b'{"\\ud800": 1}'], ids=range(5))
def test_a_malformed_body_is_a_request_error(place, body):
    reply = place.http.post("/", content=body, headers=place.signed("ListHITs", body))
    assert (reply.status_code, reply.json()["__type"]) == (400, "RequestError")


def test_a_worker_cannot_touch_anothers_assignment(place):
    hit, ann, bob = place.hit(), place.worker(), place.worker("ABOB")
    held = ann.hold(hit)
    attempts = [
        bob.get(f"/work/{held}"),
        bob.get(f"/task/{hit}?assignmentId={held}"),
        bob.post(f"/work/{held}/return"),
        bob.submit(held),
    ]
    assert [page.status for page in attempts] == [404] * 4
    assert ann.get(f"/task/{place.hit()}?assignmentId={held}").status == 410
    assert place.state(hit) == ("Unassignable", 0, 1, 0)


def test_a_stranger_sees_nothing(place):
    hit = place.hit(RequesterAnnotation="gold is otter")
    for path in ("/", "/earnings", f"/hit/{hit}", f"/task/{hit}", "/join/guess", "/visit/guess", "/static/.."):
        page = place.stranger().open(place.url + path)
        assert page.status in (401, 404) and "nimal" not in page.html
    assert "gold" not in place.worker().accept(hit).html


def test_a_post_must_come_from_the_workers_own_page(place):
    hit, ann, bob = place.hit(), place.worker(), place.worker("ABOB")
    cookie = place.http.get(ann.link).headers["set-cookie"].lower()
    assert "httponly" in cookie and "samesite=lax" in cookie
    for form, headers in [({}, {}), (bob.hidden, {}), (ann.hidden, {"Sec-Fetch-Site": "cross-site"})]:
        assert place.http.post(f"/hit/{hit}/accept", data=form, headers=headers).status_code == 403
    assert place.state(hit)[0] == "Assignable"


def test_behind_a_tls_proxy_the_cookie_is_secure_and_tasks_post_to_the_public_address(place):
    ann, proxy = place.worker(), {"Host": "hits.example.org", "X-Forwarded-Proto": "https"}
    cookie = place.http.get(ann.link, headers=proxy).headers["set-cookie"]
    assert "Secure" in cookie
    page = place.http.get(f"/work/{ann.hold(place.hit())}", headers=proxy | {"Cookie": cookie.partition(";")[0]})
    assert "turkSubmitTo=https%3A%2F%2Fhits.example.org" in page.text


def test_a_requesters_text_stays_text(place):
    hit, ann = place.hit(Title='<b>"AT&T"</b> {{ x }}'), place.worker()
    place.mturk.reject_assignment(AssignmentId=ann.do(hit), RequesterFeedback="<i>No</i>")
    html = ann.get("/earnings").html
    assert "&lt;b&gt;&#34;AT&amp;T&#34;&lt;/b&gt; {{ x }}" in html and "&lt;i&gt;No" in html


def test_a_request_past_the_size_limit_is_refused_and_the_work_is_still_held(place):
    hit = place.hit()
    held = place.worker().hold(hit)
    large = f"assignmentId={held}&animal={'x' * MAX_BODY}".encode()
    for path, body in [("/", large), ("/mturk/externalSubmit", large), ("/mturk/externalSubmit", iter([large]))]:
        assert place.http.post(path, content=body).status_code == 413
    assert place.http.post("/mturk/externalSubmit", content="a=b&" * 10_001).status_code == 413
    assert place.state(hit) == ("Unassignable", 0, 1, 0)


def test_a_head_past_its_limit_is_refused(place):
    sizes = [MAX_HEAD - 1000] * 3 + [MAX_HEAD]
    statuses = [place.http.get("/health", headers={"Padding": "x" * size}).status_code for size in sizes]
    assert statuses == [200, 200, 200, 400]


def test_each_caller_has_a_rate_of_their_own(tmp_path):
    rate = 0.0001
    with closing(Market(tmp_path)) as market, pytest.MonkeyPatch.context() as patch:
        patch.setattr("orchestrator.market.limits.BURST_SECONDS", 3.5 / rate)  # three at once, then none
        with market.transaction():
            keys, tokens = market.keys(), [market.workers.sign_up(name) for name in ("Ann", "Bob")]
        with serving(create_app(market, rates=Rates(rate, rate, rate))) as url, httpx.Client(trust_env=False) as http:
            for token, usual in [("guess", 404), (tokens[0], 303), (tokens[1], 303)]:
                assert [http.get(f"{url}/join/{token}").status_code for _ in range(4)] == [usual] * 3 + [429]
            mturk = client_for(url, *keys)
            assert [mturk.list_hits()["NumResults"] for _ in range(3)] == [0] * 3
            with refused("ThrottlingException", "Rate exceeded"):
                mturk.list_hits()


def test_a_database_of_another_format_is_refused(tmp_path):
    Market(tmp_path).close()
    with closing(sqlite3.connect(tmp_path / "market.db")) as db:
        db.execute("PRAGMA user_version = 3")
    with pytest.raises(OrchestratorError, match="has format 3"):
        Market(tmp_path)
