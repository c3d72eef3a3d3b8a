"""Every pairing of what our market saw and what Prolific says settles, or is listed for a person."""

import pytest

from testbed.world import DAY

WORKS = ["answers", "no work", "unfinished", "never came"]
ODD = ["SCREENED OUT", "PARTIALLY APPROVED", "UNKNOWN", "SOMETHING NEW"]


def someone_with(w, work):
    if work == "no work":
        return w.arrive(w.arrive().finish().submission.participant)
    person = w.join() if work == "never came" else w.arrive()
    if work == "answers":
        person.hold.submit()
    return person


def expected(work, status):
    """What the participant has been paid, and whether a person must decide."""
    deserves = work in {"answers", "no work"}
    if status == "TIMED-OUT":
        return 0, deserves
    if status in {"RETURNED", "AWAITING REVIEW"}:
        return 20 * deserves, status == "AWAITING REVIEW" and not deserves
    return 20 * (status == "APPROVED"), status in ODD


@pytest.mark.parametrize(
    "status", ["RESERVED", "AWAITING REVIEW", "APPROVED", "REJECTED", "RETURNED", "TIMED-OUT", *ODD]
)
def test_each_status_with_each_kind_of_visit(world, status):
    w = world(numbers=6, toy={"votes": 6})
    w.tick()
    people = {work: someone_with(w, work) for work in WORKS}
    for person in people.values():
        person.becomes(status)
    w.tick()
    outcomes = {work: (w.received()[person.id], person.id in w.attention()) for work, person in people.items()}
    assert outcomes == {work: expected(work, status) for work in WORKS}
    assert sum(round(100 * float(row["amount"])) for row in w.sheet("ledger.csv")) == w.received().total()
    assert len(w.sheet("owed.csv")) == (2 if status in [*ODD, "TIMED-OUT"] else status == "RESERVED")

    assert w.finish().state == "finished"
    assert w.campaign.audit() == []
    assert len([row for row in w.sheet("answers.csv") if row["used"] == "1"]) == 36
    for person in people.values():
        if person.id in w.attention():
            person.becomes("REJECTED")
    assert (w.tick().reserved, w.attention(), w.campaign.audit()) == (0, "", [])


@pytest.mark.parametrize("code", ["NOCODE", "WRONG"])
def test_answers_are_paid_whatever_the_code(world, code):
    w = world()
    w.tick()
    person = someone_with(w, "answers").hand_in(code)
    w.tick()
    assert person.submission.status == "APPROVED"
    assert [each["AssignmentStatus"] for each in w.assignments()] == ["Approved"]


def test_a_code_without_answers_is_asked_to_return_once_and_stays_reserved_until_it_is_auto_approved(world):
    w = world(numbers=6)
    w.tick()
    person = w.join().hand_in()
    status = w.finish()
    assert (status.state, str(status.reserved), w.wire.calls["request_return"]) == ("finished", "0.27", 1)
    assert f"{person.id} by {person.submission.participant} awaits review with no answers" in w.attention()
    w.market.advance(21 * DAY)
    w.tick()
    assert w.received()[person.id] == 20
    w.assert_settled()


def test_a_place_that_reopens_after_the_end_is_closed_again(world):
    w = world(numbers=6)
    w.tick()
    person = w.join().hand_in()
    w.finish()
    assert person.becomes("RETURNED").submission.study.status == "PAUSED"
    w.tick()
    w.assert_settled()


@pytest.mark.parametrize("stopped", [False, True])
def test_two_people_hand_in_work_on_the_last_place_and_the_rest_is_owed(world, stopped):
    w = world(budget="0.54", pay={"top_up_share": 0})
    w.tick()
    late, punctual = someone_with(w, "answers").becomes("RETURNED"), w.arrive().finish()
    idle = w.arrive().finish()
    if stopped:
        w.campaign.stop()
    w.tick()
    status = w.finish()
    assert (w.received(), str(status.owed)) == ({punctual.id: 20, idle.id: 20}, "0.20")
    w.amend(budget="0.85")
    w.tick()
    w.finish()
    assert late.submission.bonuses == [20]
    w.assert_settled()


def test_a_timed_out_submission_that_comes_back_after_its_bonus_is_not_paid_twice(world):
    w = world()
    w.tick()
    person = someone_with(w, "answers").becomes("TIMED-OUT")
    w.tick()
    w.market.advance(22 * DAY)
    w.tick()
    person.becomes("AWAITING REVIEW")
    w.tick()
    assert w.received()[person.id] == 20
    assert "already paid by bonus" in w.attention()


def test_work_from_a_visit_that_began_as_its_submission_ended_is_paid(world):
    w = world(numbers=6)
    w.tick()
    person = w.join().becomes("RETURNED")
    w.tick()
    person.becomes("ACTIVE").arrive().becomes("RETURNED").hold.submit()
    w.finish()
    assert person.submission.bonuses == [20]
    w.assert_settled()


def test_a_reservation_that_prolific_forgets_does_not_hold_up_the_end(world):
    w = world(numbers=6)
    w.tick()
    person = w.join().becomes("RESERVED")
    w.tick()
    w.study.submissions.remove(w.service.submissions.pop(person.id))
    w.finish()
    w.assert_settled()


def test_many_are_approved_in_bulk_and_recorded_only_when_prolific_shows_it(world):
    w = world(numbers=6, toy={"votes": 21})
    w.service.lag = 60
    w.tick()
    w.fill()
    status = w.tick()
    assert (w.wire.calls["bulk_approve"], w.wire.calls["approve"], status.spent, status.state) == (1, 0, 0, "running")
    w.market.advance(60)
    w.tick()
    w.assert_settled()


def test_the_audit_finds_what_was_done_by_hand_after_the_end(world):
    w = world(numbers=6)
    w.tick()
    leaver, worker = w.join().becomes("RETURNED"), w.arrive().finish()
    w.finish()
    leaver.becomes("APPROVED")
    worker.submission.bonuses.append(1)
    assert w.campaign.audit() == [
        f"Submission {leaver.id} is APPROVED at Prolific, and not paid in the ledger.",
        f"Study {w.study.id} was charged 0.40 for reward payments, and 0.13 in fees; the ledger has 0.20 and 0.07.",
        f"Study {w.study.id} was charged 0.01 for bonus payments, and 0.00 in fees; the ledger has 0.00 and 0.00.",
    ]
