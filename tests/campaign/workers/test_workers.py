"""Gold, screening, caps, blocks and fair pay."""

from collections import Counter
from decimal import Decimal

import pytest

from orchestrator import InputError, OrchestratorError


def with_gold(world, **settings):
    w = world(**settings)
    (w.folder / "known.csv").write_text("number\n" + "".join(f"{n}\n" for n in range(1000, 1100)))
    w.amend(toy={"known": "known.csv"})
    return w


def test_gold_takes_its_share_of_the_answers_and_counts_against_the_caps(world):
    w = with_gold(world, numbers=200, max_answers=100, workers={"gold_share": 0.2})
    w.finish()
    numbers = [int(row["question"].split()[1]) for row in w.sheet("answers.csv")]
    gold = [number for number in numbers if number >= 1000]
    assert len(numbers) == 100 and 17 <= len(gold) <= 23
    assert 0.3 < sum(number % 2 for number in gold) / len(gold) < 0.7
    assert len({numbers.index(number) % 6 for number in gold}) > 2, "gold has no fixed place on a page"


def test_a_screening_test_keeps_out_those_who_fail_it(world):
    w = with_gold(world, numbers=72, workers={"screening_questions": 6})
    w.crowd.liars = {f"AWORKER{n}" for n in range(6)}
    assert w.finish().answers >= 72
    assert not w.crowd.liars & {row["worker"] for row in w.sheet("answers.csv")}


def test_a_screening_test_needs_known_answers(world):
    w = world(workers={"screening_questions": 3})
    with pytest.raises(InputError, match="takes its 3 questions from `known`, which has 0"):
        w.tick()
    assert not w.hits()


def test_a_greedy_worker_stops_at_the_cap(world):
    w = world(numbers=120, toy={"batch": 60}, workers={"max_share": 0.25})
    while w.tick().state == "running":
        for hit in w.open_ids():
            w.do("AGREEDY", hit)
        w.work()
    assert Counter(row["worker"] for row in w.sheet("answers.csv"))["AGREEDY"] == 30


def test_elsewhere_the_cap_applies_from_the_next_tick(world):
    w = world(marketplace={"kind": "mturk", "min_approved_hits": 0})
    w.tick()
    assert all(w.do("AGREEDY", hit) for hit in w.open_ids())
    w.tick()
    assert not any(w.do("AGREEDY", hit) for hit in w.open_ids())


def test_a_flagged_worker_loses_access_and_keeps_their_pay(world):
    w = with_gold(world, numbers=240, toy={"votes": 3, "batch": 48}, budget="50", workers={"bar_flagged": True})
    w.crowd.liars = {"AWORKER3"}
    w.finish()
    (liar,) = [worker for worker in w.campaign.workers() if worker.flags]
    assert (liar.worker, list(liar.flags), liar.standing) == ("AWORKER3", ["constant"], "barred")
    assert liar.paid.cents >= liar.answers * 10 / 3
    w.assert_settled()


def test_a_worker_can_be_blocked_left_out_and_let_back(world):
    w = world(numbers=36)
    w.crowd.liars = {"ALIAR"}
    w.tick()
    assert all(w.do("ALIAR", hit) for hit in w.open_ids())
    assert w.tick().summary.found == 12
    w.campaign.set_standing(["ALIAR"], "blocked")
    assert w.tick().summary.found == 12 and not w.do("ALIAR", w.open_ids()[0])
    w.campaign.set_standing(["ALIAR"], "left out")
    assert w.campaign.status().summary.found == 0
    assert {row["used"] for row in w.sheet("answers.csv")} == {"0"} and len(w.sheet("ledger.csv")) == 2
    w.campaign.set_standing(["ALIAR"], "trusted")
    assert w.tick().summary.found == 12 and w.do("ALIAR", w.open_ids()[0])
    with pytest.raises(OrchestratorError, match="No worker 'ANOBODY'"):
        w.campaign.set_standing(["ANOBODY"], "blocked")


def test_the_median_sets_the_top_up_and_later_hits_whatever_the_idlers_do(world):
    w = world(numbers=120, toy={"batch": 60})
    w.tick()
    times = iter([72] * 8 + [1500] * 2)
    hits = w.open_ids()
    for number, hit in enumerate(hits[:5]):
        w.do(f"AWORKER{number}", hit, seconds=next(times))
    status = w.tick()
    assert (status.hourly_wage, status.top_ups_expected, w.bonuses()) == (10, Decimal("0.20"), [])
    for number, hit in enumerate(hits[5:]):
        w.do(f"AWORKER{number}", hit, seconds=next(times))
    w.tick()
    status = w.tick()
    assert [bonus["BonusAmount"] for bonus in w.bonuses()] == ["0.04"] * 10
    assert (status.hourly_wage, status.open_hits) == (12, 12), "later HITs hold five questions, not six"


def test_work_done_in_the_expected_time_gets_no_top_up(world):
    w = world(numbers=120)
    w.finish()
    assert not w.bonuses()


def test_when_top_up_money_runs_low_the_campaign_pauses_and_the_rest_is_owed_until_there_is_more(world):
    w = world(numbers=120, toy={"batch": 60}, budget="8.00")
    w.crowd.pace = 3
    status = w.finish()
    assert status.state == "paused" and "top-ups has run low" in status.reason
    paid = sum(Decimal(bonus["BonusAmount"]) for bonus in w.bonuses())
    assert paid + status.owed == 10 * Decimal("0.40") and status.owed > 0
    assert sum(Decimal(row["amount"]) for row in w.sheet("owed.csv")) == status.owed
    w.amend(budget="40.00")
    w.campaign.resume()
    assert w.finish().owed == 0
    assert sum(Decimal(bonus["BonusAmount"]) for bonus in w.bonuses()) == 4
    w.assert_settled()
