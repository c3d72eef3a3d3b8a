"""What Prolific does that its specification does not show."""

from decimal import Decimal

import pytest

from orchestrator.errors import OrchestratorError
from testbed.world import DAY, HOUR


def timed_out_with_answers(w):
    person = w.arrive()
    person.hold.submit()
    return person.becomes("TIMED-OUT")


def voters(w):
    return {row["worker"] for row in w.sheet("answers.csv")}


# Pauses and stops


@pytest.mark.parametrize("processing", [0, 30])
@pytest.mark.parametrize("seen_first", [False, True])
@pytest.mark.parametrize("status", ["RETURNED", "REJECTED"])
def test_prolifics_own_pause_of_a_full_study_is_lifted(world, status, seen_first, processing):
    w = world(numbers=12)
    w.tick()
    w.arrive().finish()
    empty_handed = w.join().hand_in()
    if seen_first:
        w.service.funds = w.service.committed()  # so that the study stays full
        with pytest.raises(OrchestratorError, match="short"):
            w.tick()
        w.service.funds = 100_000
    w.service.processing = processing
    empty_handed.becomes(status)
    w.service.processing = 0
    w.market.advance(processing)
    with w.service.turn():
        assert w.study.status == "PAUSED"
    w.tick()
    assert (w.study.status, w.attention()) == ("ACTIVE", "")
    w.finish()
    w.assert_settled()


def test_prolifics_own_pause_after_a_late_completion_and_its_return_is_lifted(world):
    w = world(numbers=12)
    w.tick()
    late = w.join().becomes("TIMED-OUT")
    w.tick()
    w.arrive()
    late.hand_in().becomes("RETURNED")
    assert w.study.status == "PAUSED"
    w.tick()
    assert w.study.status == "ACTIVE"


@pytest.mark.parametrize("full", [False, True])
def test_the_owners_pause_holds_whoever_returns_during_it(world, full):
    w = world(numbers=12)
    w.tick()
    leaver = w.arrive() if full else w.join().hand_in()
    other = w.arrive() if full else None
    w.service.transition(w.study, "PAUSE")
    leaver.becomes("RETURNED")
    w.tick()
    if other:
        other.hand_in().becomes("RETURNED")
    w.tick()
    assert w.study.status == "PAUSED"
    assert "paused on Prolific's site" in w.attention()


@pytest.mark.parametrize("other", ["nobody", "at work"])
def test_a_stop_with_unreviewed_submissions_is_not_undone(world, other):
    w = world()
    w.tick()
    w.join().hand_in()
    if other == "at work":
        w.arrive()
    w.service.transition(w.study, "STOP")
    assert w.study.status == "AWAITING REVIEW"
    assert w.tick().state == "stopping"
    assert (w.finish().ending, w.places) == ("stopped", 2)


# Consent and its withdrawal


@pytest.mark.parametrize("first", ["ACTIVE", "TIMED-OUT"])
def test_a_return_withdraws_the_answers_and_the_work_is_still_paid(world, first):
    w = world(numbers=6, toy={"votes": 2})
    w.tick()
    person = w.arrive()
    person.hold.submit()
    person.becomes(first)
    w.tick()
    assert person.submission.participant in voters(w)
    person.becomes("RETURNED")
    w.tick()
    assert voters(w) == set()
    assert w.finish().answers == len(w.sheet("answers.csv")) == 12
    assert person.submission.bonuses == [20]
    w.assert_settled()


def test_the_study_has_the_owners_description_and_warning_and_asks_for_no_ai(world):
    chosen = {"description": "Is 2 < 3?\n\nSay <b>so</b>.", "content_warning": "sensitive"}
    w = world(marketplace=chosen | {"content_warning_details": "Some posts are abusive."})
    w.tick()
    fields = w.study.fields
    assert fields["description"].startswith("<p>Is 2 &lt; 3?</p><p>Say &lt;b&gt;so&lt;/b&gt;.</p>")
    assert "without AI tools" in fields["description"]
    assert (fields["content_warnings"], fields["content_warning_details"]) == (["sensitive"], "Some posts are abusive.")


# Money


def test_an_adjustment_payment_is_booked_and_replaces_the_top_ups(world):
    w = world(numbers=90, toy={"batch": 60})
    w.crowd.pace = 1.5
    w.tick()
    early = [w.arrive().finish() for _ in range(2)]
    w.tick()
    w.service.adjust(w.study, 30)
    w.fill()
    status = w.tick()
    assert w.service.committed() <= 100 * (status.spent + status.reserved)
    assert [w.received()[person.id] for person in early] == [30, 30]
    w.finish()
    w.assert_settled()


def test_a_top_up_that_is_still_unpaid_gives_way_to_an_adjustment(world):
    w = world(numbers=90, toy={"batch": 60})
    w.crowd.pace = 1.5
    w.tick()
    people = w.fill()
    w.service.negative_until = w.service.now + 600
    w.tick()
    w.service.adjust(w.study, 26)
    w.market.advance(601)
    w.tick()
    assert [person.submission.bonuses for person in people] == [[4]] * 10


def test_an_adjustment_that_the_budget_cannot_bear_pauses_the_study_until_it_can(world):
    w = world(budget="0.60", pay={"top_up_share": 0})
    w.tick()
    w.arrive().finish()
    w.tick()
    w.service.adjust(w.study, 40)
    w.tick()
    assert w.study.status == "PAUSED"
    assert "Raise the budget by $0.48" in w.attention()
    w.amend(budget="1.08")
    w.tick()
    assert (w.study.status, w.attention()) == ("ACTIVE", "")
    w.finish()
    w.assert_settled()


def test_an_adjustment_after_the_end_is_booked_before_more_is_bought(world):
    w = world(budget="0.60", pay={"top_up_share": 0})
    w.finish()
    w.service.adjust(w.study, 30)
    assert w.campaign.audit()
    w.amend(budget="1.10")
    w.tick()
    w.finish()
    assert w.service.committed() <= 110
    w.assert_settled()


def test_the_owner_is_told_while_prolific_calls_the_study_underpaying(world):
    w = world()
    w.tick()
    person = w.arrive()
    w.market.advance(120)
    person.finish()
    w.tick()
    assert "adjustment payment" in w.attention()
    w.service.adjust(w.study, 30)
    w.tick()
    assert w.attention() == ""


def test_the_fee_is_the_drafts_and_not_the_calculators(world):
    w = world(numbers=300, budget="3.00", pay={"top_up_share": 0})
    w.service.vat_percent = Decimal(25)
    w.finish()
    assert 300 - 2 * 29 < w.service.committed() <= 300  # a place is spare
    w.assert_settled()


@pytest.mark.parametrize("later", ["approved on the site", "completed late"])
def test_timed_out_work_is_paid_once(world, later):
    w = world(numbers=6)
    w.tick()
    person = timed_out_with_answers(w)
    w.finish()
    assert f"{person.id} by {person.submission.participant} timed out" in w.attention()
    w.market.advance(DAY)
    person.becomes("AWAITING REVIEW" if later == "completed late" else "APPROVED")
    for _ in range(2):
        w.tick()
        w.market.advance(22 * DAY)
    assert w.received() == {person.id: 20}
    w.assert_settled()


def test_timed_out_work_is_approved_where_the_api_allows_it(world):
    w = world()
    w.service.approves_timed_out = True
    w.tick()
    person = timed_out_with_answers(w)
    w.tick()
    assert (person.submission.status, person.submission.bonuses, w.attention()) == ("APPROVED", [], "")
    w.finish()
    w.assert_settled()


def test_timed_out_work_that_nobody_approves_is_paid_by_bonus_in_the_end(world):
    w = world(numbers=6)
    w.tick()
    person = timed_out_with_answers(w)
    w.finish()
    w.market.advance(20 * DAY)
    w.tick()
    assert person.submission.bonuses == []
    w.market.advance(DAY + 1)
    w.tick()
    assert w.received() == {person.id: 20}
    w.assert_settled()


def test_processing_is_waited_out(world):
    w = world(numbers=12)
    w.tick()
    starting, done = w.arrive(), w.arrive()
    w.service.processing = 60
    starting.becomes("ACTIVE")
    done.finish()
    for _ in range(3):  # handed in, being approved, approved
        w.tick()
        assert (w.attention(), w.campaign.audit()) == ("", [])
        w.market.advance(60)
    assert w.received() == {done.id: 20}
    assert starting.hold.submit()


def test_someone_who_arrives_while_processing_is_asked_to_reload(world):
    w = world()
    w.tick()
    person = w.join()
    w.service.processing = 60
    person.becomes("ACTIVE")
    assert person.knock() == 503
    w.market.advance(60)
    assert person.arrive().hold


def test_a_negative_balance_is_waited_out_and_reported_only_if_it_lasts(world):
    w = world()
    w.tick()
    w.fill()
    w.service.negative_until = w.service.now + 2 * HOUR
    w.tick()
    assert (w.places, w.attention()) == (2, "")
    assert "Add money" not in str(w.campaign.check())
    w.market.advance(HOUR)
    with pytest.raises(OrchestratorError, match="Add money"):
        w.tick()
    w.market.advance(HOUR)
    w.tick()
    assert w.places == 4


@pytest.mark.parametrize("minutes", [13, 240])
def test_a_visit_lasts_as_long_as_prolific_really_allows(world, minutes):
    w = world()
    w.service.minutes_allowed = minutes
    w.tick()
    punctual, late = w.arrive(), w.arrive()
    w.market.advance(60 * minutes - 100)
    assert punctual.hold.submit()
    w.market.advance(100)
    assert not late.hold.submit()
