"""What a worker can do, and what the extensions keep them from."""

from urllib.parse import parse_qs, urlsplit

from hypothesis import given
from hypothesis import strategies as st

from orchestrator.hits.forms import parse_answers
from orchestrator.market.work.documents import write_answers
from orchestrator.market.work.offers import MAX_HELD
from orchestrator.mturk_formats import NOT_XML, namespace
from tests.market.harness import html_question


def test_from_the_list_through_preview_and_on_to_the_next(place):
    first, second = place.hit(ExpectedSeconds=180), place.hit(Reward="0.20")
    other = place.hit(Title="Plants")
    ann = place.worker()
    assert all(text in ann.get("/").html for text in ("$0.50", "about 3 min", "10 min allowed", "Plants"))
    preview = ann.get(f"/hit/{first}")
    page = ann.browser.send(preview, preview.form("/accept"))
    for _ in range(2):
        ann.browser.submit_task(ann.browser.open_frame(page), {"animal": "otter"})
        page = ann.browser.send(page, page.form("/next"))
    assert page.url.endswith("/?finished")
    assert [place.answers(hit) for hit in (first, second, other)] == [[{"animal": "otter"}]] * 2 + [[]]
    assert "$0.70" in ann.get("/earnings").html


def test_a_preview_needs_no_assignment_and_stores_nothing(place):
    hit, ann = place.hit(), place.worker()
    task = ann.browser.open_frame(ann.get(f"/hit/{hit}"))
    assert parse_qs(urlsplit(task.url).query) == {"assignmentId": ["ASSIGNMENT_ID_NOT_AVAILABLE"], "hitId": [hit]}
    assert task.layout.controls == ["animal"]
    refusal = ann.submit("ASSIGNMENT_ID_NOT_AVAILABLE")
    assert (refusal.status, "only a preview" in refusal.html) == (400, True)
    assert place.state(hit) == ("Assignable", 1, 0, 0)


def test_repeats_change_nothing(place):
    hit, ann = place.hit(MaxAssignments=2), place.worker()
    place.hit(), place.hit()
    held = ann.hold(hit)
    assert ann.hold(hit) == held
    assert [ann.submit(held, animal=name).status for name in ("otter", "otter", "stoat")] == [200, 200, 409]
    ann.post(f"/work/{held}/return")
    assert "Submitted" in ann.get(f"/work/{held}").html
    assert ann.post(f"/work/{held}/next").url == ann.post(f"/work/{held}/next").url
    assert place.answers(hit) == [{"animal": "otter"}]
    assert ann.accept(hit).status == 409


def test_an_abandoned_assignment_passes_on_under_a_new_id(place):
    hit, ann, bob = place.hit(), place.worker(), place.worker("ABOB")
    abandoned = ann.hold(hit)
    assert bob.accept(hit).status == 409
    place.market.advance(600)
    assert bob.do(hit, animal="stoat") != abandoned
    assert ann.submit(abandoned).status == ann.get(f"/work/{abandoned}").status == 410
    assert [each["WorkerId"] for each in place.assignments(hit)] == ["ABOB"]


def test_someone_who_loses_the_race_for_a_hit_gets_one_like_it(place):
    taken, spare = place.hit(), place.hit()
    place.worker("ABOB").hold(taken)
    assert spare in place.worker().accept(taken, or_similar="1").layout.frame


def test_nobody_can_hoard(place):
    ann = place.worker()
    assert [ann.accept(place.hit()).status for _ in range(MAX_HELD + 1)] == [200] * MAX_HELD + [409]


def test_an_excluded_worker_is_kept_from_that_hit_alone(place):
    hers, other = place.hit(ExcludedWorkers=["AEVE"], ExclusionKeys=["a"]), place.hit(ExclusionKeys=["a"])
    eve = place.worker("AEVE")
    assert eve.accept(hers).status == 409
    eve.do(other)
    place.worker("ABOB").do(hers)


def test_nobody_gets_a_key_twice_unless_they_gave_it_back(place):
    first, repost = place.hit(ExclusionKeys=["a", "b", "b"]), place.hit(ExclusionKeys=["b", "c"])
    ann = place.worker()
    held = ann.hold(first)
    assert ann.accept(repost).status == 409
    ann.post(f"/work/{held}/return")
    ann.do(repost)
    assert ann.accept(first).status == 409
    assert "Animals" not in ann.get("/").html
    place.worker("ABOB").do(first)


def test_a_greedy_worker_stops_at_the_allowance(place):
    def hit(uses, name="campaign"):
        return place.hit(Allowance={"Name": name, "Uses": uses, "Limit": 10})

    ann = place.worker()
    ann.post(f"/work/{ann.hold(hit(25))}/return")  # a first HIT may be over the limit
    ann.do(hit(6))
    assert ann.accept(hit(5)).status == 409
    ann.hold(hit(4))
    assert ann.accept(hit(1)).status == 409
    ann.do(hit(1, "another"))


def test_the_form_protocol(place):
    hit, ann = place.hit(), place.worker()
    held = ann.hold(hit)
    assert place.http.post("/mturk/externalSubmit", data={"assignmentId": held, "hitId": hit}).status_code == 400
    assert place.http.post("/mturk/externalSubmit", data={"assignmentID": held, "a": "b"}).status_code == 400
    form = {"animal": ["otter", "stoat"], "hitId": hit, "blank": ""}
    assert place.http.post(f"{place.url}//mturk/externalSubmit?assignmentId={held}&n=1", data=form).is_success
    assert place.answers(hit) == [{"animal": "otter|stoat", "blank": "", "n": "1"}]


def test_a_form_that_names_amazon_posts_here(place):
    hit = place.hit(Question=html_question('<form action="https://www.mturk.com/mturk/externalSubmit"></form>'))
    ann = place.worker()
    assert ann.browser.open_frame(ann.accept(hit)).layout.forms[0].action == "/mturk/externalSubmit"


def test_an_external_question_keeps_its_own_query(place):
    question = (
        f'<ExternalQuestion xmlns="{namespace("ExternalQuestion")}"><ExternalURL>https://lab.invalid/t?a=1&amp;b=2#c'
        "</ExternalURL><FrameHeight>400</FrameHeight></ExternalQuestion>"
    )
    hit = place.hit(Question=question)
    page = place.worker().accept(hit)
    address = urlsplit(page.layout.frame)
    assert (address.netloc, address.fragment, 'height="400"' in page.html) == ("lab.invalid", "c", True)
    ours = {"assignmentId": page.url[-30:], "hitId": hit, "workerId": "AANN", "turkSubmitTo": place.url}
    assert parse_qs(address.query) == {name: [value] for name, value in {"a": "1", "b": "2", **ours}.items()}


@given(st.text())
def test_any_answer_survives_as_ascii_xml(text):
    xml = write_answers([("<q>", text)])
    assert xml.isascii()
    assert parse_answers(xml) == {"<q>": NOT_XML.sub(" ", text)}
