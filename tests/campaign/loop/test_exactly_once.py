"""Each HIT and each payment happens once, whatever is lost or killed on the way."""

from decimal import Decimal
from random import Random

import pytest

from orchestrator import OrchestratorError, TryAgain
from orchestrator.marketplaces import retries
from orchestrator.marketplaces.mturk import client as mturk_client
from testbed.world import DAY, HOUR, World


@pytest.mark.parametrize("wait", [0, 25 * HOUR])
@pytest.mark.parametrize("kind", ["self-hosted", "mturk"])
def test_a_hit_whose_reply_was_lost_is_not_published_again(world, wait, kind):
    floors = {"min_approved_hits": 0} if kind == "mturk" else {}
    w = world(numbers=6, marketplace={"kind": kind, **floors}, rounds={"hit_lifetime_hours": 48})
    w.wire.fault = lambda operation: "lost reply" if operation == "CreateHITWithHITType" else None
    with pytest.raises(OrchestratorError):
        w.tick()
    w.wire.mend()
    w.market.advance(wait)
    assert w.tick().open_hits == len(w.hits()) == 1
    w.finish()
    w.assert_settled()


@pytest.mark.parametrize("wait", [0, 25 * HOUR])
def test_a_kill_between_sending_a_bonus_and_recording_it_pays_once(world, wait):
    w = world(numbers=60, toy={"batch": 60})
    w.crowd.pace = 1.2
    w.tick()
    w.work()
    assert w.killed_tick("kill after", "SendBonus")
    w.market.advance(wait)
    for process in [w.spawn_tick(), w.spawn_tick()]:
        process.join()
    assert [bonus["BonusAmount"] for bonus in w.bonuses()] == ["0.04"] * 10
    w.assert_settled()


@pytest.mark.parametrize("fault", ["kill before", "kill after"])
def test_a_campaign_killed_at_every_call_in_turn_ends_like_an_unbroken_one(tmp_path, fault):
    def ending(name, killing):
        (tmp_path / name).mkdir()
        with World(tmp_path / name, numbers=18) as w:
            while w.campaign.status().state != "finished":
                skip = 0
                while killing and w.killed_tick(fault, skip=skip):
                    skip += 1
                w.tick()
                w.work()
            w.assert_settled()
            answers = sorted((row["question"], row["worker"], row["answer"]) for row in w.sheet("answers.csv"))
            return len(w.hits()), answers, w.sheet("labels.csv"), w.campaign.status().spent, w.wire.injected[fault]

    *unbroken, _ = ending("unbroken", killing=False)
    *resumed, kills = ending("killed", killing=True)
    assert resumed == unbroken
    assert kills > 10


def test_funds_that_run_out_midway_leave_a_batch_that_can_be_finished(world):
    w = world(numbers=120, toy={"batch": 120})
    w.market.set_balance(12 * 24)
    with pytest.raises(OrchestratorError, match=r"insufficient funds.*8 HITs not yet published") as caught:
        w.tick()
    assert caught.value.exit_status == 1
    assert w.campaign.status().open_hits == len(w.hits()) == 12
    w.work()
    with pytest.raises(OrchestratorError, match="insufficient funds"):
        w.tick()
    assert w.campaign.status().spent == Decimal("2.88"), "finished work is paid all the same"
    w.market.set_balance(None)
    w.finish()
    assert len(w.hits()) == 20
    w.assert_settled()


def test_stop_after_funds_ran_out_drops_what_was_never_published(world):
    w = world(numbers=120, toy={"batch": 120})
    w.market.set_balance(12 * 24)
    with pytest.raises(OrchestratorError):
        w.tick()
    w.market.set_balance(0)
    w.campaign.stop()
    assert not w.open_ids()
    w.assert_settled()


def test_submitting_and_approving_twice_keeps_the_first_answer_and_pays_once(world):
    w = world(numbers=6)
    w.tick()
    hold = w.accept("AFIRST", w.open_ids()[0])
    hold.submit()
    hold.submit(spoil=6)
    w.wire.once("lost reply", "ApproveAssignment")
    w.tick()
    assert w.wire.calls["ApproveAssignment"] == 2
    assert [row["used"] for row in w.sheet("answers.csv")] == ["1"] * 6
    assert len(w.sheet("ledger.csv")) == 1
    w.assert_settled()


def test_work_that_was_auto_approved_while_cron_slept_is_used_and_charged_once(world):
    w = world(numbers=12)
    w.tick()
    w.work()
    w.market.advance(4 * DAY)
    assert {each["AssignmentStatus"] for each in w.assignments()} == {"Approved"}
    assert (w.tick().answers, w.tick().spent) == (12, Decimal("0.48"))
    w.assert_settled()


def test_a_reward_is_not_recorded_as_paid_until_the_marketplace_confirms_it(world):
    w = world(numbers=6)
    w.tick()
    w.work()
    w.wire.fault = lambda operation: "5xx before" if operation == "ApproveAssignment" else None
    with pytest.raises(TryAgain):
        w.tick()
    assert (w.sheet("ledger.csv"), [row["state"] for row in w.sheet("owed.csv")]) == ([], ["due"])
    w.wire.mend()
    w.tick()
    w.assert_settled()


def test_work_that_a_person_rejected_is_neither_charged_nor_used(world):
    w = world(numbers=6)
    w.tick()
    w.do("ACHEAT", w.open_ids()[0])
    w.api.reject_assignment(AssignmentId=w.assignments()[0]["AssignmentId"], RequesterFeedback="A script did this.")
    status = w.tick()
    assert (status.spent, status.answers, w.campaign.log().answers, w.campaign.audit()) == (0, 0, (), [])


def test_a_thousand_hits_get_through_when_a_third_of_calls_are_throttled(world, monkeypatch):
    pauses, chance = [], Random(0)
    monkeypatch.setattr(mturk_client, "FIRST_PAUSE", 0.02)
    monkeypatch.setattr(retries, "sleep", pauses.append)
    w = world(numbers=1001, budget="100", pay={"hit_minutes": 0.2}, toy={"batch": 1001})
    w.wire.fault = lambda _: "throttle" if chance.random() < 1 / 3 else None
    assert w.tick().open_hits == len({hit["RequesterAnnotation"] for hit in w.hits()}) == len(w.hits()) == 1001
    assert len(pauses) > 300 and max(pauses) <= retries.LONGEST_PAUSE


@pytest.mark.parametrize(("votes", "hourly", "debit"), [(9, "12", "2.16"), (10, "12", "2.80"), (1, "0.50", "0.02")])
def test_the_quote_is_the_marketplaces_debit_to_the_cent(world, votes, hourly, debit):
    w = world(numbers=6, toy={"votes": votes}, pay={"hourly": hourly, "top_up_share": 0})
    w.market.set_balance(1000)
    assert w.tick().reserved == Decimal(debit)
    assert w.finish().spent == Decimal(debit) == 10 - Decimal(w.api.get_account_balance()["AvailableBalance"])


def test_a_full_disk_is_a_clear_error_and_loses_nothing(world):
    w = world(numbers=24)
    w.tick()
    w.work()
    process = w.spawn_tick(file_size_limit=40_000)
    process.join()
    assert process.exitcode == 101
    assert w.finish().answers == 24
    w.assert_settled()


def test_audit_finds_strays_duplicates_and_payments_that_the_ledger_lacks(world):
    w = world(numbers=6)
    w.finish()
    hit, assignment = w.api.get_hit(HITId=w.hits()[0]["HITId"])["HIT"], w.assignments()[0]
    for annotation in (hit["RequesterAnnotation"], hit["RequesterAnnotation"] + "0", "another campaign"):
        w.api.create_hit_with_hit_type(
            HITTypeId=hit["HITTypeId"], Question=hit["Question"], LifetimeInSeconds=60, RequesterAnnotation=annotation
        )
    w.api.send_bonus(
        WorkerId=assignment["WorkerId"], AssignmentId=assignment["AssignmentId"], BonusAmount="0.01", Reason="Thanks"
    )
    stray, duplicate, bonus = w.campaign.audit()
    assert "is a stray" in stray and "is a duplicate" in duplicate
    assert "A bonus of 0.01 with a fee of 0.01" in bonus and "only at the marketplace" in bonus
