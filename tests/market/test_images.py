"""Who is served an image."""

import re
from base64 import b64encode

import pytest

from orchestrator.hits.cards import TextCard
from orchestrator.hits.screening import screening_test
from orchestrator.images import ImageFile
from testbed.market_load import html_question
from tests.market.test_visits import arrive, place  # noqa: F401

OTTER, STOAT = "a" * 64, "b" * 64
JPEG = b"\xff\xd8\xff an otter"
PAGE = html_question(f'<form><img src="image:{OTTER}"><input name="animal"></form>')


@pytest.fixture
def gallery(place):  # noqa: F811
    for name in (OTTER, STOAT):
        assert place.call("PutImage", Name=name, Content=b64encode(JPEG).decode()) == {}
    return place


def source(page):
    return re.search('<img src="(.*?)"', page.html)[1]


def fetch(gallery, address, worker=None):
    """With no worker it sends no cookie, as a task's frame does not."""
    gallery.http.cookies.clear()
    if worker:
        gallery.http.get(worker.link)
    return gallery.http.get(address)


def test_the_requester_learns_which_are_missing_and_may_leave_only_jpegs(gallery):
    new = "c" * 64
    for content in (b64encode(b"<svg/>").decode(), "not base64"):
        assert "must be a JPEG" in gallery.call("PutImage", Name=new, Content=content)["Message"]
    assert gallery.call("ListMissingImages", Names=[OTTER, new]) == {"Names": [new]}


def test_only_the_holder_gets_it_and_only_the_hits_own(gallery):
    hit, ann, bob = gallery.hit(Question=PAGE), gallery.worker("AANN"), gallery.worker("ABOB")
    preview = bob.get(f"/task/{hit}")
    assert source(preview).startswith("data:image/svg")
    assert OTTER not in preview.html
    assert fetch(gallery, f"/image/ASSIGNMENT_ID_NOT_AVAILABLE/{OTTER}", bob).status_code == 404

    address = source(ann.get(f"/task/{hit}?assignmentId={ann.hold(hit)}"))
    for reply in (fetch(gallery, address), fetch(gallery, address, ann)):
        assert reply.content == JPEG
        assert (reply.headers["content-type"], reply.headers["cache-control"]) == ("image/jpeg", "no-store")
    assert fetch(gallery, address, bob).status_code == 404
    assert fetch(gallery, address.replace(OTTER, STOAT), ann).status_code == 404


@pytest.mark.parametrize("ending", ["returned", "submitted", "timed out"])
def test_access_ends_with_the_work(gallery, ending):
    hit, ann = gallery.hit(Question=PAGE), gallery.worker()
    assignment = ann.hold(hit)
    assert fetch(gallery, f"/image/{assignment}/{OTTER}", ann).status_code == 200
    if ending == "returned":
        ann.post(f"/work/{assignment}/return")
    elif ending == "submitted":
        ann.submit(assignment)
    else:
        gallery.market.advance(601)
    assert fetch(gallery, f"/image/{assignment}/{OTTER}", ann).status_code == 410


def test_a_recruited_worker_gets_it_for_the_length_of_the_visit(gallery):
    gallery.hit(Question=PAGE, Pool="study")
    address = source(gallery.stranger().open_frame(arrive(gallery, "v1")))
    assert fetch(gallery, address).content == JPEG
    gallery.call("ReleaseVisit", Pool="study", VisitId="v1")
    assert fetch(gallery, address).status_code == 410


def test_a_screening_test_shows_its_images_while_it_runs(gallery, tmp_path):
    test, key = screening_test("", [("q", TextCard("An otter?", "", image=ImageFile(tmp_path, OTTER, 1, 1)), 1)])
    kind = gallery.qualification(Test=test, AnswerKey=key, TestDurationInSeconds=60)
    ann, bob = gallery.worker("AANN"), gallery.worker("ABOB")
    address = source(ann.post(f"/qualify/{kind}"))
    assert fetch(gallery, address, ann).content == JPEG
    assert fetch(gallery, address.replace(OTTER, STOAT), ann).status_code == 404
    assert [fetch(gallery, address, who).status_code for who in (bob, None)] == [410, 401]
    ann.post(f"/test/{kind}", q="1")
    assert fetch(gallery, address, ann).status_code == 410
