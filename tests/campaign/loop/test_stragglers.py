from collections import Counter
from decimal import Decimal

from testbed.world import DAY, HOUR


def votes(w):
    return Counter(answer.question.key for answer in w.campaign.log().answers)


def test_one_hit_short_of_a_vote_holds_up_neither_the_round_nor_the_money(world):
    w = world(numbers=66, toy={"batch": 60, "votes": 3}, rounds={"reposts": 0})
    w.tick()
    straggler, *others = w.open_ids()
    for hit in others:
        assert all(w.do(f"AWORKER{n}", hit) for n in range(3))
    assert all(w.do(f"AWORKER{n}", straggler) for n in (3, 4))
    assert w.tick().rounds == 2
    assert len(w.sheet("answers.csv")) == 58 * 3
    w.market.advance(DAY - 600)
    assert all(w.do(f"AWORKER{n}", w.open_ids()[-1]) for n in range(3))
    w.market.advance(HOUR)
    assert w.tick().spent == 32 * Decimal("0.24")
    w.assert_settled()


def test_a_round_moves_on_at_its_deadline_and_a_late_answer_is_still_paid_and_used(world):
    w = world(numbers=24)
    w.tick()
    prompt, late = w.open_ids()
    w.do("APROMPT", prompt)
    assert w.tick().rounds == 1
    w.market.advance(7 * HOUR)
    assert w.tick().rounds == 2
    w.do("ALATE", late)
    w.finish()
    assert "ALATE" in {answer.worker for answer in w.campaign.log().answers}
    assert set(votes(w).values()) == {1}
    w.assert_settled()


def test_money_stays_reserved_for_whoever_holds_an_expired_hit(world):
    w = world(numbers=6)
    reserved = w.tick().reserved
    w.market.advance(DAY - 60)
    hold = w.accept("ASLOW", w.open_ids()[0])
    w.market.advance(600)
    assert w.tick().reserved == reserved
    assert hold.submit()
    assert w.tick().answers == 6
    w.assert_settled()


def test_an_abandoned_slot_is_paid_to_whoever_finishes_it(world):
    w = world(numbers=6)
    w.tick()
    (hit,) = w.open_ids()
    gone = w.accept("AGONE", hit)
    w.market.advance(HOUR)
    assert w.do("ASECOND", hit) and not gone.submit()
    w.tick()
    assert {row["worker"] for row in w.sheet("answers.csv") + w.sheet("ledger.csv")} == {"ASECOND"}
    w.assert_settled()


def test_every_question_gets_its_votes_when_three_in_ten_drop_out(world):
    w = world(numbers=36, toy={"votes": 3})
    w.crowd.drops_out = lambda worker, questions: (int(worker[7:]) + questions[0].detail["number"]) % 10 < 3
    w.finish()
    assert sorted(votes(w).values()) == [3] * 36
    w.assert_settled()


def test_malformed_answers_are_paid_and_reposted_a_bounded_number_of_times(world):
    w = world(numbers=6, rounds={"reposts": 2})
    for number in range(3):
        w.tick()
        assert w.do(f"AWORKER{number}", w.open_ids()[0], spoil=1)
    w.tick()
    assert (len(w.sheet("ledger.csv")), len(votes(w)), len(w.campaign.log().unanswerable)) == (3, 5, 1)
    w.assert_settled()


def test_replacing_bad_work_never_passes_the_budget(world):
    w = world(numbers=600, budget="2.00", rounds={"reposts": 10})
    for number in range(50):
        status = w.tick()
        assert status.spent + status.reserved <= 2
        if status.state == "finished":
            break
        for hit in w.open_ids():
            w.do(f"AWORKER{number}", hit, spoil=6)
    assert status.ending == "budget" and status.spent > Decimal("1.90")
    w.assert_settled()


def test_our_market_never_shows_a_worker_a_question_twice(world):
    w = world(numbers=6, toy={"votes": 2})
    w.tick()
    w.do("AGREEDY", w.open_ids()[0])
    w.market.advance(DAY + 1)
    w.tick()
    assert not w.do("AGREEDY", w.open_ids()[0])


def test_elsewhere_a_second_answer_is_paid_but_is_no_second_vote(world):
    w = world(
        numbers=6, toy={"votes": 2}, marketplace={"kind": "mturk", "min_approved_hits": 0}, workers={"max_share": 1}
    )
    w.tick()
    w.do("AGREEDY", w.open_ids()[0])
    w.market.advance(DAY + 1)
    w.tick()
    assert w.do("AGREEDY", w.open_ids()[0])
    w.tick()
    assert (len(w.sheet("ledger.csv")), set(votes(w).values())) == (2, {1})
    w.finish()
    assert set(votes(w).values()) == {2}


def test_a_lone_annotator_is_not_kept_waiting_for_votes_that_only_others_can_give(world):
    w = world(numbers=24, toy={"votes": 2})
    w.tick()
    assert all(w.do("ALONE", hit) for hit in w.open_ids())
    assert w.tick().rounds == 2
    w.market.advance(HOUR)
    assert sum(w.do("ALONE", hit) for hit in w.open_ids()) == 2
    w.market.advance(7 * HOUR)
    assert "They need new workers" in w.tick().attention[0]


def test_when_nobody_takes_the_hits_status_says_why_and_the_campaign_pauses(world):
    w = world(rounds={"reposts": 1})
    assert "Nobody has taken a HIT yet" in w.tick().attention[0]
    w.market.advance(7 * HOUR)
    assert "for 7 hours. Check that people have links" in w.tick().attention[0]
    for _ in range(2):
        w.market.advance(DAY + 1)
        status = w.tick()
    assert (status.state, status.rounds, status.reserved, len(w.hits())) == ("paused", 1, 0, 4)
    w.campaign.resume()
    assert w.finish().answers == 24


def test_a_hit_that_was_deleted_with_work_on_it_holds_up_nothing_and_keeps_its_money(world):
    w = world()
    w.tick()
    deleted, other = w.open_ids()
    w.do("AFIRST", deleted)
    w.api.approve_assignment(AssignmentId=w.assignments()[0]["AssignmentId"])
    w.api.delete_hit(HITId=deleted)
    w.do("ASECOND", other)
    status = w.campaign.stop()
    assert (status.state, status.open_hits) == ("finished", 0)
    assert status.spent + status.reserved >= Decimal("0.48")
