"""From Prolific's link to the completion code."""

from itertools import product
from urllib.parse import urlencode

import pytest


def test_a_reload_resumes_the_hit_and_a_submit_leads_to_the_code(world):
    w = world()
    w.tick()
    person = w.arrive()
    questions, code = person.hold.questions, w.study.fields["completion_codes"][0]["code"]
    assert person.arrive().hold.questions == questions
    assert code not in person.page.html + person.hold.task.html
    person.hold.submit()
    assert person.browser.open(person.page.url).url == f"{w.api_url}/submissions/complete?cc={code}"


def test_a_link_that_prolific_does_not_confirm_shows_no_data(world):
    w = world()
    w.tick()
    person = w.join()
    query = {"PROLIFIC_PID": person.submission.participant, "STUDY_ID": w.study.id, "SESSION_ID": person.id}
    for name, value in product(query, ["f" * 24, "", "{{%SESSION_ID%}}"]):
        page = person.browser.open(f"{w.market.url}/arrive?{urlencode(query | {name: value})}")
        assert (page.status, page.layout.frame) == (403, None)
    assert not any(hit["NumberOfAssignmentsPending"] for hit in w.hits())


def test_a_submission_that_is_over_gets_no_hit(world):
    w = world()
    w.tick()
    assert w.join().becomes("RETURNED").arrive().page.status == 410


def test_nobody_is_let_in_while_prolific_cannot_be_asked(world):
    w = world()
    w.tick()
    person = w.join()
    w.wire.fault = lambda operation: "5xx before"
    assert person.knock() == 503
    w.wire.mend()
    assert person.arrive().hold


@pytest.mark.parametrize("status", ["RETURNED", "TIMED-OUT"])
def test_whoever_takes_a_drop_outs_place_gets_their_hit_without_waiting_for_a_tick(world, status):
    w = world()
    w.tick()
    stayer, leaver = w.arrive(), w.arrive().becomes(status)
    assert w.arrive().hold.questions == leaver.hold.questions
    assert stayer.hold.submit()
    assert not leaver.hold.submit()


def test_with_three_in_ten_dropping_out_every_question_gets_its_votes_and_no_place_lacks_work(world):
    w = world(numbers=60, toy={"votes": 3, "batch": 30})
    w.drop_out = 0.3
    w.finish()
    voters = {(row["question"], row["worker"]) for row in w.sheet("answers.csv")}
    assert len(voters) == len(w.sheet("answers.csv")) == 180
    assert w.study.counts["RETURNED"] and w.study.counts["TIMED-OUT"]
    assert w.study.counts["APPROVED"] == w.places == 30
    w.assert_settled()


def test_a_greedy_participant_gets_each_question_once_is_paid_for_no_work_and_stops_at_the_cap(world):
    w = world(numbers=12, toy={"votes": 2})
    w.tick()
    visits = [w.arrive("greedy").finish() for _ in range(3)]
    assert [bool(person.hold) for person in visits] == [True, True, False]
    assert not visits[0].hold.questions.keys() & visits[1].hold.questions.keys()
    assert visits[2].page.url.startswith(f"{w.api_url}/submissions/complete?cc=")
    assert not w.service.may_join(w.study, "greedy")
    w.finish()
    assert (w.places, w.received()[visits[2].id], len(w.sheet("answers.csv"))) == (5, 20, 24)
    w.assert_settled()


def test_when_the_reserve_is_gone_the_campaign_ends_within_its_budget(world):
    w = world(budget="0.60", pay={"top_up_share": 0}, toy={"votes": 2})
    w.tick()
    assert [bool(w.arrive("greedy").finish().hold) for _ in range(2)] == [True, False]
    assert w.finish(wait=0).ending == "budget"
    assert w.received().total() == 40
    w.assert_settled()
