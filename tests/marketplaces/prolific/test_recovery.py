"""Lost replies and kills. Prolific has no request tokens, and a bonus that is sent twice is paid twice."""

from contextlib import suppress

import pytest

from orchestrator.errors import OrchestratorError, TryAgain
from orchestrator.marketplaces.prolific.stand_in.api import Api
from testbed.world import HOUR

CREATING = ["create_project", "create_group", "create_study", "edit_study", "transition", "request_return"]


def owed_a_bonus(w):
    w.tick()
    person = w.arrive()
    person.hold.submit()
    return person.becomes("RETURNED")


@pytest.mark.parametrize("fault", ["lost reply", "5xx before", "throttle"])
def test_every_call_fails_once_and_has_its_effect_once(world, fault):
    w, struck = world(), set()
    w.wire.fault = lambda name: None if name in struck or name == "pay_bonuses" else struck.add(name) or fault
    late = owed_a_bonus(w)
    cheat, slow = w.join().hand_in(), w.arrive()
    w.tick()
    slow.finish()
    cheat.becomes("RETURNED")
    w.finish()
    assert {*CREATING, "approve", "quote_bonuses", "edit_group"} <= struck
    assert [len(each) for each in (w.service.projects, w.service.groups, w.service.studies)] == [1, 1, 1]
    assert [path for _, path, *_ in w.exchanges if path.endswith("request-return/")] == [
        f"/api/v1/submissions/{cheat.id}/request-return/"
    ]
    assert late.submission.bonuses == [20]
    w.assert_settled()


@pytest.mark.parametrize("call", ["create_study", "edit_study", "transition"])
def test_a_kill_while_publishing_leaves_one_study_with_money_behind_its_places(world, call):
    w = world()
    assert w.killed_tick("kill after", call)
    assert w.service.committed() <= 100 * w.campaign.status().reserved
    w.finish()
    assert (len(w.service.studies), w.places) == (1, 4)
    w.assert_settled()


def test_bonuses_go_in_dollars_and_rewards_in_cents(world):
    w = world()
    person = owed_a_bonus(w)
    w.tick()
    bodies = {path: body for method, path, _, body, *_ in w.exchanges if method == "POST"}
    assert bodies["/api/v1/studies/"]["reward"] == 20
    assert bodies["/api/v1/submissions/bonus-payments/"]["csv_bonuses"] == f"{person.id},0.20"


def test_a_bonus_that_is_quoted_at_another_amount_is_not_paid(world, monkeypatch):
    quote = Api.quote_bonuses

    def quote_bonuses(api, call):
        return quote(api, call) | {"amount": 2000}

    monkeypatch.setattr(Api, "quote_bonuses", quote_bonuses)
    w = world()
    person = owed_a_bonus(w)
    with pytest.raises(OrchestratorError, match="quoted 2000 cents for bonuses that come to 20"):
        w.tick()
    assert not w.wire.calls["pay_bonuses"]
    person.submission.bonuses.append(20)
    w.finish()
    w.assert_settled()


@pytest.mark.parametrize("fault", ["lost reply", "5xx after", "kill after"])
def test_a_bonus_whose_reply_is_lost_is_paid_once(world, fault):
    w = world()
    w.service.lag = 300
    person = owed_a_bonus(w)
    w.killed_tick(fault, "pay_bonuses")
    for process in [w.spawn_tick(), w.spawn_tick()]:
        process.join()
    assert [row["state"] for row in w.sheet("owed.csv")] == ["sent"]
    w.finish()
    assert (person.submission.bonuses, w.wire.calls["pay_bonuses"]) == ([20], 1)
    w.assert_settled()


def test_a_bonus_that_may_never_have_left_is_left_to_a_person(world):
    w = world()
    person = owed_a_bonus(w)
    w.wire.once("5xx before", "pay_bonuses")
    assert str(w.finish(wait=HOUR).reserved) == "0.27"
    assert f"$0.20 for submission {person.id} may or may not have been paid" in w.attention()
    assert (person.submission.bonuses, w.wire.calls["pay_bonuses"]) == ([], 1)
    person.submission.bonuses.append(20)
    w.tick()
    w.assert_settled()


def test_a_bonus_that_prolific_turned_down_is_sent_again(world):
    w = world()
    person = owed_a_bonus(w)
    w.wire.once("throttle", "pay_bonuses")
    with suppress(TryAgain):
        w.tick()
    assert [row["state"] for row in w.sheet("owed.csv")] == ["due"]
    w.finish()
    assert person.submission.bonuses == [20]
