"""Starting, pausing, stopping and amending a campaign."""

import shutil
from decimal import Decimal

import pytest

from orchestrator import Campaign, InputError, OrchestratorError
from orchestrator.money import Fees
from orchestrator.simulation.market.embedded import EmbeddedMarket
from testbed.world import HOUR


def test_real_money_needs_live_once_and_shows_the_cap_and_account_first(world):
    w, said = world(), []
    with pytest.raises(OrchestratorError, match=r"up to 20\.00 USD.*--live"):
        w.campaign.tick()
    assert not w.wire.calls
    w.campaign.tick(live=True, say=lambda message: said.append((message, len(w.hits()))))
    ((message, published),) = said
    assert "20.00 USD" in message and w.campaign.status().account in message and published == 0
    assert w.campaign.tick().state == "running"


@pytest.mark.parametrize(
    ("caps", "ending", "answers"),
    [
        ({}, "nothing_left", 24),
        ({"max_answers": 15}, "max_answers", 15),
        ({"max_rounds": 1}, "max_rounds", 12),
        ({"budget": "0.60"}, "budget", 14),
        ({"budget": "0.01"}, "budget", 0),
    ],
)
def test_a_campaign_says_why_it_ended(world, caps, ending, answers):
    w = world(**caps)
    status = w.finish()
    assert (status.ending, status.answers) == (ending, answers)
    w.assert_settled()


def test_a_paused_campaign_pays_but_publishes_nothing(world):
    w = world()
    w.tick()
    w.campaign.pause()
    w.work()
    status = w.tick()
    assert (status.state, status.spent, status.open_hits) == ("paused", Decimal("0.48"), 0)
    w.campaign.resume()
    assert w.tick().open_hits == 2


def test_stop_withdraws_only_our_hits_and_pays_whoever_was_still_working(world):
    w = world()
    other = Campaign(w.path, state=w.folder / "other")
    other.tick(live=True)
    theirs = w.open_ids()
    w.tick()
    hold = w.accept("ABUSY", w.open_ids()[-1])
    status = w.campaign.stop()
    assert (status.state, status.open_hits, w.open_ids()) == ("stopping", 1, theirs)
    assert hold.submit()
    status = w.tick()
    assert (status.ending, status.answers, status.spent) == ("stopped", 6, Decimal("0.24"))
    w.assert_settled()


def test_a_stopped_campaign_goes_on_only_when_resumed(world):
    w = world()
    w.tick()
    w.campaign.stop()
    w.amend(budget="30")
    assert w.tick().state == "finished"
    w.campaign.resume()
    assert w.finish().answers == 24


def test_raising_the_budget_sets_a_finished_campaign_going(world):
    w = world(budget="0.60")
    w.finish()
    w.amend(budget="5")
    assert w.finish().answers == 24
    assert [(row["setting"], row["old"], row["new"]) for row in w.sheet("amendments.csv")] == [
        ("budget", "0.60", "5.00")
    ]
    w.assert_settled()


@pytest.mark.parametrize("cap", [{"budget": "0.59"}, {"max_answers": 11}])
def test_a_cap_below_what_is_committed_is_refused_and_workers_are_still_paid(world, cap):
    w = world()
    w.tick()
    w.work()
    w.amend(**cap)
    with pytest.raises(InputError, match="can't be lowered"):
        w.tick()
    status = w.campaign.status()
    assert (status.budget, status.spent, status.open_hits) == (20, Decimal("0.48"), 0)


def test_new_instructions_and_templates_take_effect_at_the_next_tick(world):
    w = world()
    w.tick()
    w.work()
    (w.folder / "base.html").write_text(
        '{% extends "default/base.html" %}{% block header %}Our own page: {{ instructions }}{% endblock %}'
    )
    w.amend(instructions="Zero is even.", templates={"base": "base.html"})
    w.tick()
    assert "Our own page: Zero is even." in w.api.get_hit(HITId=w.open_ids()[0])["HIT"]["Question"]


def test_a_changed_table_is_refused_by_name_but_does_not_keep_anyone_unpaid(world):
    w = world()
    w.tick()
    w.work()
    (w.folder / "numbers.csv").write_text("number\n1\n")
    for command in (w.tick, lambda: w.sheet("labels.csv"), w.campaign.stop):
        with pytest.raises(OrchestratorError, match=r"toy\.numbers \(numbers\.csv\) has changed"):
            command()
    status = w.campaign.status()
    assert (status.state, status.spent, status.reserved) == ("finished", Decimal("0.48"), 0)


def test_a_campaigns_folder_can_be_moved(world, tmp_path_factory):
    w = world()
    w.tick()
    copy = shutil.copytree(w.folder, tmp_path_factory.mktemp("elsewhere") / "study")
    assert Campaign(copy / w.path.name).tick().open_hits == 2


def test_another_endpoint_or_account_is_refused(world):
    w = world()
    assert w.tick().endpoint == w.market.url
    with EmbeddedMarket(w.folder / "second", Fees()) as second:
        w.write_keys(second)
        w.amend(marketplace={"url": second.url})
        with pytest.raises(OrchestratorError, match=f"endpoint has changed from {w.market.url} to {second.url}"):
            w.tick()
        with w.desk() as desk:  # as if the new market had been started on the old one's port
            desk.books.store.set(endpoint=second.url)
        with pytest.raises(OrchestratorError, match="account has changed"):
            w.tick()


def test_a_dry_run_does_not_stand_in_the_way_of_the_live_one(world):
    w = world(marketplace={"kind": "simulated"})
    assert w.campaign.run().answers == 24
    w.amend(marketplace={"kind": "self-hosted"})
    assert w.campaign.status().state == "new"
    w.tick()
    with pytest.raises(OrchestratorError, match="Only a dry run"):
        w.campaign.restart()


def test_our_markets_keys_never_fall_back_to_amazons(world):
    w = world()
    (w.folder / "keys.env").write_text(
        f"AWS_ACCESS_KEY_ID={w.market.key_id}\nAWS_SECRET_ACCESS_KEY={w.market.secret}\n"
    )
    with pytest.raises(InputError, match="ORCHESTRATOR_MARKET_KEY_ID is not set"):
        w.tick()


def test_amazon_gets_the_usual_requirements_and_its_failure_names_the_closure(world):
    w = world(marketplace={"kind": "mturk-sandbox"})
    w.campaign.tick()
    floors = {
        each["QualificationTypeId"]: each.get("IntegerValues") for each in w.hits()[0]["QualificationRequirements"]
    }
    assert (floors["000000000000000000L0"], floors["00000000000000000040"]) == ([95], [150])
    w.wire.fault = lambda _: "5xx before"
    with pytest.raises(OrchestratorError, match=r'closed Mechanical Turk.*"prolific", "self-hosted" and "simulated"'):
        w.campaign.tick()


def test_an_export_never_overwrites_an_input(world):
    w = world(toy={"known": "labels.csv"})
    (w.folder / "labels.csv").write_text("number\n2\n")
    with pytest.raises(OrchestratorError, match="is an input"):
        w.campaign.export(w.folder)
    assert (w.folder / "labels.csv").read_text() == "number\n2\n"


def test_an_idle_tick_makes_no_call_for_finished_work(world):
    w = world(numbers=126, toy={"batch": 120})
    w.tick()
    w.work()
    w.tick()
    w.market.advance(HOUR)
    w.wire.calls.clear()
    w.tick()
    every_tick = {"GetAccountBalance": 1, "ListAvailableWorkers": 1, "SetProjectStatus": 1}
    assert w.wire.calls == {**every_tick, "ListAssignmentsForHIT": 1}


def test_an_idle_tick_looks_at_many_open_hits_by_the_hundred(world):
    w = world(numbers=240, toy={"batch": 240})
    w.tick()
    w.do("AFIRST", w.open_ids()[7])
    w.wire.calls.clear()
    assert w.tick().answers == 6
    assert (w.wire.calls["ListHITs"], w.wire.calls["ListAssignmentsForHIT"]) == (1, 1)


def test_pausing_keeps_hits_that_could_not_be_published_for_later(world):
    w = world(max_rounds=1)
    w.market.set_balance(0)
    with pytest.raises(OrchestratorError, match="insufficient funds"):
        w.tick()
    w.campaign.pause()
    w.market.set_balance(None)
    assert w.tick().state == "paused" and not w.hits()
    w.campaign.resume()
    assert w.finish().answers == 12


def test_setting_max_rounds_goes_past_the_default_cap(world, monkeypatch):
    monkeypatch.setattr("orchestrator.campaign.settings.DEFAULT_ROUNDS", 1)
    w = world(toy={"strategy": "adaptive"})
    assert w.finish().ending == "max_rounds"
    w.amend(max_rounds=5)
    assert w.finish().answers == 24


def test_a_dry_run_ignores_proxies_and_aws_profiles(world, monkeypatch):
    w = world(marketplace={"kind": "simulated"})
    monkeypatch.setenv("http_proxy", w.market.url)
    monkeypatch.setenv("AWS_PROFILE", "long-gone")
    monkeypatch.delenv("no_proxy", raising=False)
    assert w.campaign.run().answers == 24 and not w.wire.calls
