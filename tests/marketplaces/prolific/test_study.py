"""The study: its terms, its places, and when it is paused and stopped."""

from decimal import Decimal

import pytest

from orchestrator.errors import OrchestratorError, TryAgain
from orchestrator.money import to_cents
from testbed.prolific_world import PRICE, TOKEN
from testbed.world import DAY


def test_one_study_gains_a_place_for_each_slot_and_is_stopped_at_the_end(world):
    w, places = world(numbers=36), []
    while w.tick().state == "running":
        places.append(w.places)
        w.fill()
    assert places == [2, 4, 6]
    assert len(w.service.studies) == 1
    assert list(w.received().values()) == [20] * 6
    w.assert_settled()
    assert w.campaign.status().spent == Decimal("1.60")  # six fees of 6.66 cents, and not of 7

    calls = w.wire.calls.total()
    w.tick()
    assert w.wire.calls.total() == calls


def test_nothing_is_created_without_live(world):
    w = world()
    with pytest.raises(OrchestratorError, match="--live"):
        w.campaign.tick()
    findings = w.campaign.check()
    assert findings.problems == []
    assert "$1,000.00 available" in str(findings)
    assert "pays $0.20 for 1 min, and costs $0.27" in str(findings)
    assert not (w.service.studies or w.service.groups or w.service.projects or w.hits())


def test_money_is_committed_at_the_calculators_price_with_vat(world):
    w = world(pay={"hit_minutes": 3, "top_up_share": 0}, marketplace={"reserve_share": 0}, toy={"batch": 18})
    w.service.fee_percent, w.service.vat_percent = Decimal("42.8"), Decimal(20)
    assert w.tick().reserved == Decimal("0.91")  # 60 + 25.68 + 5.136
    assert w.study.fields["reward"] == 60
    w.finish()
    w.assert_settled()


def test_a_budget_of_one_place_is_a_pilot(world):
    w = world(budget="0.35")
    w.finish()
    assert (w.places, w.received().total()) == (1, 20)
    w.assert_settled()


def test_the_reward_is_frozen_so_hits_shrink_to_the_measured_time_and_earlier_ones_are_topped_up(world):
    w = world(numbers=90, toy={"batch": 60})
    w.crowd.pace = 1.5
    w.tick()
    first = w.fill()
    w.tick()
    assert len(w.arrive().finish().hold.questions) == 4
    assert [person.submission.bonuses for person in first] == [[10]] * 10
    w.finish()
    assert w.study.fields["reward"] == 20
    w.assert_settled()


def test_a_full_hit_at_the_lowest_rate_still_pays_the_minimum(world):
    w = world(pay={"hourly": "8.00", "hit_minutes": 3}, toy={"batch": 24})
    w.tick()
    with w.desk() as desk:
        assert min(hit.reward * 3600 / hit.expected_seconds / 1.05 for hit in desk.books.hits.live()) >= 800


def test_filters_and_the_cap_on_repeats_reach_the_study(world):
    chosen = {"countries": ["united  states", "Canada"], "languages": ["English"], "max_submissions": 2}
    w = world(marketplace=chosen)
    w.tick()
    assert w.study.fields["submissions_config"] == {"max_submissions_per_participant": 2}
    assert w.study.fields["filters"] == [
        {"filter_id": "approval_rate", "selected_range": {"lower": 95, "upper": 100}},
        {"filter_id": "current-country-of-residence", "selected_values": ["1", "3"]},
        {"filter_id": "fluent-languages", "selected_values": ["0"]},
        {"filter_id": "participant_group_blocklist", "selected_values": list(w.service.groups)},
    ]


def test_a_blocked_worker_is_kept_out_by_prolific_and_by_the_market(world):
    w = world(numbers=48)
    w.tick()
    blocked, welcome = (person.submission.participant for person in w.fill())
    w.tick()
    w.campaign.set_standing([blocked], "blocked")
    w.tick()
    assert [w.service.may_join(w.study, each) for each in (blocked, welcome)] == [False, True]
    w.service.follows_groups = False
    assert w.arrive(blocked).hold is None


def test_someone_who_could_only_find_no_work_is_not_invited_back(world):
    w = world(numbers=6, toy={"votes": 3})
    w.tick()
    first = w.arrive().finish().submission.participant
    w.tick()
    assert not w.service.may_join(w.study, first)


def test_if_the_block_list_is_not_followed_the_study_takes_newcomers_while_they_come(world):
    w = world(numbers=6, toy={"votes": 4})
    w.service.follows_groups = False
    w.tick()
    w.arrive("early").finish()
    assert [bool(w.arrive("greedy").finish().hold) for _ in range(3)] == [True, False, False]
    w.tick()
    assert not w.service.may_join(w.study, "early")
    w.tick()
    assert w.service.may_join(w.study, "early")


def test_the_study_is_paused_while_the_public_address_is_down(world):
    w = world()
    w.put_proxy_in_front()
    w.tick()
    w.site_is_up = False
    w.tick()
    assert w.study.status == "PAUSED"
    assert "status 502" in w.attention()
    assert "status 502" in w.campaign.check().problems[0]
    w.site_is_up = True
    w.tick()
    assert w.study.status == "ACTIVE"
    assert "502" not in w.attention()


def test_a_study_is_not_published_to_an_address_that_is_down(world):
    w = world()
    w.put_proxy_in_front()
    w.site_is_up = False
    w.tick()
    assert w.study.status == "UNPUBLISHED"
    assert w.campaign.stop().state == "finished"
    w.assert_settled()


def test_the_study_is_paused_when_the_market_itself_is_down(world):
    w = world()
    w.tick()
    w.wire.fault = lambda operation: "5xx before" if operation[0].isupper() else None
    with pytest.raises(TryAgain):
        w.tick()
    assert w.study.status == "PAUSED"
    w.wire.mend()
    w.finish()
    w.assert_settled()


def test_places_whose_hits_expired_serve_the_reposts(world):
    w = world(numbers=12)
    w.tick()
    w.market.advance(DAY + 1)
    w.tick()
    assert (len(w.hits()), w.places) == (4, 2)
    w.finish()
    w.assert_settled()


def test_stop_waits_for_those_at_work_and_a_resumed_campaign_gets_a_new_study(world):
    w = world()
    w.tick()
    first, person = w.study, w.arrive()
    assert w.campaign.stop().state == "stopping"
    assert first.status == "PAUSED"
    person.finish()
    w.tick()
    w.assert_settled()

    w.campaign.resume()
    w.finish()
    assert (len(w.service.studies), first.fields["total_available_places"], first.status) == (2, 2, "COMPLETED")
    w.assert_settled()


def test_a_pause_on_prolifics_site_is_not_undone(world):
    w = world()
    w.tick()
    w.service.transition(w.study, "PAUSE")
    w.tick()
    assert w.study.status == "PAUSED"
    assert "paused on Prolific's site" in w.attention()


def test_a_stop_on_prolifics_site_stops_the_campaign(world):
    w = world()
    w.tick()
    w.arrive().finish()
    w.service.transition(w.study, "STOP")
    assert w.finish().ending == "stopped"
    assert (w.places, w.study.status, w.campaign.audit()) == (2, "COMPLETED", [])


def test_places_added_on_prolifics_site_pause_the_study_and_fail_the_audit(world):
    w = world()
    w.tick()
    w.service.edit_study(w.study, {"total_available_places": 500})
    with pytest.raises(OrchestratorError, match="more places"):
        w.tick()
    assert w.study.status == "PAUSED"
    assert "has 500 places" in w.campaign.audit()[0]


def test_a_low_wallet_opens_what_it_can_and_says_what_is_missing(world):
    w = world()
    w.service.funds = PRICE
    assert "less than the budget" in str(w.campaign.check())
    with pytest.raises(OrchestratorError, match=r"\$0.27 short"):
        w.tick()
    assert (w.places, w.study.status) == (1, "ACTIVE")
    w.service.funds = to_cents("20")
    w.finish()
    w.assert_settled()


def test_no_place_is_opened_at_a_higher_price_than_is_reserved(world):
    w = world()
    w.tick()
    w.fill()
    w.service.fee_percent = Decimal(50)
    with pytest.raises(OrchestratorError, match="fees have risen"):
        w.tick()
    assert w.places == 2


def test_a_tick_reads_only_the_open_end_of_a_long_study(world):
    w = world()
    w.tick()
    with w.service.turn():
        for number in range(1000):
            w.service.join(w.study, f"gone{number}").status = "RETURNED"
    with w.desk() as desk:
        rows = [(each.id, each.participant) for each in w.study.submissions]
        desk.books.store.run_many(
            "INSERT INTO submissions VALUES (?1, 1, ?2, 'RETURNED', 'settled', 'nothing', ?1, 0)", rows
        )
    w.fill()
    w.wire.calls.clear()
    w.tick()
    assert (w.wire.calls["submissions"], w.received().total()) == (1, 40)


def test_the_token_is_never_written(world, capsys):
    w = world()
    w.tick()
    w.wire.fault = lambda operation: "5xx before" if operation == "counts" else None
    with pytest.raises(TryAgain):
        w.tick()
    w.wire.mend()
    w.finish()
    w.campaign.export(w.folder / "out")
    written = [path for path in w.folder.rglob("*") if path.is_file() and path.name != "keys.env"]
    assert {"campaign.db", "campaign.log", "market.db", "ledger.csv"} <= {path.name for path in written}
    assert not [path for path in written if TOKEN.encode() in path.read_bytes()]
    assert TOKEN not in str(capsys.readouterr())
