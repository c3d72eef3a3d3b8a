"""Workers whom a recruiter admits."""

import pytest

from orchestrator.market.admission import Visit
from orchestrator.market.core import NO_FEES
from orchestrator.market.office import Office
from orchestrator.market.refusals import TurnedAway
from orchestrator.simulation.market.embedded import EmbeddedMarket
from tests.market.harness import Place

FINISH = "https://recruiter.invalid/done?code=C1"


@pytest.fixture
def place(tmp_path):
    class Doorman:
        def admit(self, query):
            if "visit" not in query:
                raise TurnedAway("Come by way of the recruiter.")
            return Visit(query["visit"], query["worker"], "study", market.now() + 900, FINISH)

    with EmbeddedMarket(tmp_path / "market", NO_FEES, admission=Doorman()) as market, Place(market) as place:
        yield place


def arrive(place, visit, worker="5f0c"):
    return place.stranger().open(f"{place.url}/arrive?visit={visit}&worker={worker}")


def submit(place, page):
    return place.stranger().submit_task(place.stranger().open_frame(page), {"animal": "otter"})


def statuses(place):
    return {each["VisitId"]: each["Status"] for each in place.call("ListVisits", Pool="study")["Visits"]}


def test_a_visit_gets_one_hit_with_no_cookie_and_is_sent_back(place, tmp_path):
    hit, _ = (place.hit(Pool="study", PaidElsewhere=True) for _ in range(2))
    page = arrive(place, "v1")
    assert arrive(place, "v1").layout.frame == page.layout.frame
    assert arrive(place, "v1", worker="somebody").status == 403
    place.market.advance(800)  # past the HIT's own duration
    assert submit(place, page).status == 200
    assert place.stranger().open(page.url).url == arrive(place, "v1").url == FINISH

    (assignment,) = place.assignments(hit)
    (visit,) = place.call("ListVisits", Pool="study")["Visits"]
    assert (visit["WorkerId"], visit["AssignmentId"]) == ("5f0c", assignment["AssignmentId"])
    assert place.call("ReleaseVisit", Pool="study", VisitId="v1")["Visit"]["Status"] == "Submitted"
    place.mturk.approve_assignment(AssignmentId=assignment["AssignmentId"])
    with Office(tmp_path / "market") as office:
        assert office.payroll().rows == []


def test_no_work_is_recorded_and_final(place):
    place.hit(), place.hit(Pool="another")
    assert arrive(place, "v1").url == FINISH
    place.hit(Pool="study")
    assert arrive(place, "v1").url == FINISH
    assert statuses(place) == {"v1": "NoWork"}


def test_a_released_visit_frees_its_hit(place):
    place.hit(Pool="study")
    page = arrive(place, "v1")
    task = place.stranger().open_frame(page)
    place.call("ReleaseVisit", Pool="study", VisitId="v1")
    assert place.stranger().submit_task(task, {"animal": "otter"}).status == arrive(place, "v1").status == 410
    assert arrive(place, "v2", "6a1d").layout.frame
    assert statuses(place) == {"v1": "Released", "v2": "Held"}


def test_a_pool_is_closed_to_everyone_else(place):
    hit, ann = place.hit(Pool="study"), place.worker()
    assert "Animals" not in ann.get("/").html
    assert ann.get(f"/task/{hit}").status == ann.accept(hit, or_similar="1").status == 404
    refusal = place.stranger().open(f"{place.url}/arrive")
    assert (refusal.status, "by way of the recruiter" in refusal.html, statuses(place)) == (403, True, {})


def test_consent_comes_before_the_hit(place, tmp_path):
    place.hit(Pool="study")
    with Office(tmp_path / "market") as office:
        office.set_consent("We record your answers.")
    page = arrive(place, "v1")
    assert (page.layout.frame, statuses(place)) == (None, {"v1": "Waiting"})
    assert place.stranger().send(page, page.form("/visit/")).layout.frame


def test_the_health_page_says_which_market_this_is(place):
    account = place.call("GetAccountBalance")["AccountId"]
    assert place.http.get("/health").json() == {"AccountId": account, "Admission": True}
