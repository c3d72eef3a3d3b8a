"""The marketplace is the witness: no accident to either side's files breaks the cap or leaves a worker unpaid."""

import shutil
from contextlib import suppress
from decimal import Decimal

import pytest
from click.testing import CliRunner

from orchestrator import Campaign
from orchestrator.campaign.loop.publishing import Publisher
from orchestrator.cli.main import main
from orchestrator.errors import OrchestratorError
from orchestrator.market.core import Market
from orchestrator.money import to_cents
from testbed import accidents
from testbed.accidents import payroll
from testbed.prolific_world import ProlificWorld
from testbed.world import DAY, FORKS, World, _tick

BUDGET = 300


def start(folder, kind):
    settings = {"numbers": 400, "budget": "3.00", "workers": {"max_share": 1}}
    table = {"kind": "mturk", "min_approved_hits": 0} if kind == "mturk" else {}
    world = (ProlificWorld if kind == "prolific" else World)(folder, marketplace=table, **settings)
    world.crowd.pace = 1.2  # so that there are top-ups
    world.tick()
    return world


@pytest.fixture
def w(tmp_path, request):
    with start(tmp_path, getattr(request, "param", "self-hosted")) as world:
        yield world


def on(*kinds):
    return pytest.mark.parametrize("w", kinds, indirect=True)


def charged(w):
    if isinstance(w, ProlificWorld):
        return w.service.price(w.received().total())
    return w.market.core.accounts.charged()


def rounds(w, count):
    for _ in range(count):
        w.work()
        w.tick()


@on("self-hosted", "prolific")
@pytest.mark.parametrize(("accident", "finished"), [("restored", True), ("restored", False), ("deleted", True)])
def test_an_old_or_lost_state_takes_everything_back_and_carries_on(w, accident, finished):
    backup = accidents.back_up_state(w)
    w.finish() if finished else rounds(w, 2)
    answers = set(w.campaign.log().answers)
    w.work()
    w.market.advance(2 * DAY)  # past every request token
    accidents.restore_state(w, backup) if accident == "restored" else accidents.delete_state(w)
    assert w.finish().ending in {"budget", "stopped"}
    w.assert_settled()
    assert 0.7 * BUDGET < charged(w) <= BUDGET and answers <= set(w.campaign.log().answers)


@on("mturk")
@pytest.mark.parametrize("accident", ["restored", "deleted"])
def test_without_receipts_it_counts_the_money_pays_and_pauses(w, accident):
    backup = accidents.back_up_state(w)
    rounds(w, 2)
    w.work()
    hits = len(w.hits())
    accidents.restore_state(w, backup) if accident == "restored" else accidents.delete_state(w)
    status = w.tick()
    assert (status.state, len(w.hits()), to_cents(status.spent)) == ("paused", hits, charged(w))
    assert "Put that state back" in status.attention[0]
    assert {each["AssignmentStatus"] for each in w.assignments()} == {"Approved"}
    w.campaign.resume()
    assert w.finish().state == "finished" and charged(w) <= BUDGET and w.campaign.audit() == []


@on("self-hosted", "prolific")
@pytest.mark.parametrize("at_once", [False, True])
def test_two_copies_share_one_budget(w, at_once):
    copies = [w.campaign, accidents.copy_campaign(w)]
    while any(copy.status().state != "finished" for copy in copies):
        w.work()
        if at_once:
            ticks = [FORKS.Process(target=_tick, args=(copy.path, None)) for copy in copies]
            [tick.start() for tick in ticks], [tick.join() for tick in ticks]
            assert {tick.exitcode for tick in ticks} <= {0, 101}
        copies.reverse()
        for copy in copies[: 1 if at_once else 2]:
            with suppress(OrchestratorError):
                copy.tick()
        w.campaign = copies[0]
        w.tick()
        w.market.advance(900)
    for w.campaign in copies:
        w.tick()
        w.assert_settled()
    assert 0.7 * BUDGET < charged(w) <= BUDGET


@on("self-hosted", "mturk")
def test_a_copy_that_buys_between_our_check_and_our_purchase_wins(w, monkeypatch):
    other, publish, before = accidents.copy_campaign(w), Publisher.publish, len(w.hits())

    def overtaken(self):
        monkeypatch.setattr(Publisher, "publish", publish)
        other.tick()
        publish(self)

    w.work()
    monkeypatch.setattr(Publisher, "publish", overtaken)
    assert w.tick().open_hits == other.status().open_hits == len(w.hits()) - before > 0


@on("prolific")
def test_a_bonus_that_prolific_does_not_show_yet_is_not_sent_by_a_second_copy(w):
    w.service.lag = 300
    other = accidents.copy_campaign(w)
    while not w.wire.calls["pay_bonuses"]:
        rounds(w, 1)
    other.stop()
    assert w.wire.calls["pay_bonuses"] == 1 and w.wire.calls["Claim"] > 1


@pytest.mark.parametrize("call", ["GetReceipt", "ListAssignmentsForHIT", "ListBonusPayments"])
def test_a_kill_in_the_middle_of_recovery_loses_nothing(w, call):
    rounds(w, 3)
    accidents.delete_state(w)
    assert w.killed_tick("kill after", call, skip=1)
    w.finish()
    w.assert_settled()
    assert charged(w) <= BUDGET


def test_copies_that_had_overspent_in_format_1_say_so_and_pay(w, monkeypatch):
    """Release 0.1.0 sent no receipts and random tokens, and never looked."""
    other = accidents.copy_campaign(w)
    with monkeypatch.context() as old:
        old.setattr("orchestrator.campaign.loop.reconciling.Reconciler.check", lambda *_, **__: True)
        old.setattr("orchestrator.campaign.loop.publishing.write_receipt", lambda *_: None)
        old.setattr(Publisher, "_request_token", lambda _, hit, __: hit.token)
        mine, w.campaign = w.campaign, other
        w.finish()
        w.campaign = mine
        rounds(w, 2)
        w.work()
    hits, status = len(w.hits()), w.tick()
    assert to_cents(status.spent) == charged(w) > BUDGET and (status.budget, status.left) == (Decimal("3.00"), 0)
    assert "more than the budget" in "".join(status.attention) and len(w.hits()) == hits
    assert {each["AssignmentStatus"] for each in w.assignments()} == {"Approved"}
    assert w.campaign.stop().state == "finished" and "over the budget" in w.campaign.audit()[0]


def test_a_renamed_file_keeps_its_campaign_and_a_copied_one_is_another(w):
    second = Campaign(shutil.copy(w.path, w.folder / "second.toml"))
    assert second.status().state == "new" and second.audit() == []
    assert second.tick(live=True).rounds == 1 and second.stop().spent == 0
    w.work()
    accidents.rename_file(w)
    assert w.campaign.stop().spent > 0
    w.assert_settled()
    assert Campaign(shutil.copy(w.path, w.folder / "third.toml")).status().state == "new"


@on("self-hosted", "prolific", "mturk")
def test_audit_and_stop_find_a_campaign_whose_state_is_lost(w):
    rounds(w, 1)
    w.work()
    accidents.delete_state(w)
    assert "state is missing" in w.campaign.audit()[0]
    status = w.campaign.stop()
    assert status.state == "finished" and abs(to_cents(status.spent) - charged(w)) <= 1 and not w.open_ids()
    assert {each["AssignmentStatus"] for each in w.assignments()} == {"Approved"} and w.campaign.audit() == []


@pytest.mark.parametrize(("w", "finished"), [("self-hosted", 0), ("self-hosted", 1), ("mturk", 0)], indirect=["w"])
def test_an_older_market_stops_the_buying_until_the_newer_is_back(w, finished):
    old = accidents.back_up_market(w)
    w.finish() if finished else rounds(w, 2)
    earned, new = payroll(w), accidents.back_up_market(w)
    w.market.advance(900)
    accidents.restore_market(w, old)
    hits = len(w.hits())
    assert [CliRunner().invoke(main, ["tick", str(w.path)]).exit_code for _ in range(2)] == [1, 0]
    status = w.campaign.status()
    assert "The marketplace has lost" in "".join(status.attention) and status.spent == 0
    assert len(w.hits()) == hits and not w.open_ids() and w.campaign.audit()
    assert sum(to_cents(row["amount"]) for row in w.sheet("owed.csv")) == earned
    accidents.restore_market(w, new)
    assert w.finish().attention == []
    w.assert_settled()


def test_payments_that_the_market_has_lost_are_made_again(w):
    w.work()
    w.campaign.pause()
    old = accidents.back_up_market(w)
    w.campaign.stop()
    earned = payroll(w)
    accidents.restore_market(w, old)
    assert payroll(w) == 0 and w.tick().attention == [] and payroll(w) == earned
    w.assert_settled()


def test_work_that_is_done_again_on_an_older_market_is_paid(w):
    old, first = accidents.back_up_market(w), w.open_ids()[0]
    rounds(w, 1)
    accidents.restore_market(w, old)
    hold = w.accept("ALATE", first)
    w.tick()
    assert hold.submit() and w.campaign.stop().state == "finished"
    assert [each["AssignmentStatus"] for each in w.assignments()] == ["Approved"]


@on("self-hosted", "prolific")
def test_stop_finishes_when_the_markets_database_is_lost(w):
    rounds(w, 2)
    answers, earned = w.campaign.status().answers, payroll(w)
    empty = Market(w.folder / "empty")
    for name in ("key_id", "secret", "clock"):
        empty.store.set(name, w.market.core.store.get(name))
    w.market.core.id = empty.id
    empty.close()
    accidents.restore_market(w, w.folder / "empty")
    with pytest.raises(OrchestratorError, match="lost for good"):
        w.tick()
    status = w.campaign.stop()
    assert (status.state, status.answers) == ("finished", answers) and "has lost" in "".join(status.attention)
    assert sum(to_cents(row["amount"]) for row in w.sheet("owed.csv")) >= earned and w.campaign.audit()
    assert not w.hits()


@on("self-hosted", "mturk", "prolific")
def test_an_idle_tick_asks_nothing_about_the_books(w):
    rounds(w, 1)
    w.tick()
    w.wire.calls.clear()
    w.tick()
    assert not {"GetTally", "ListHITs", "ListBonusPayments", "Claim"} & w.wire.calls.keys()


def test_a_payroll_that_is_not_marked_is_not_replaced(w):
    file = w.folder / "payroll.csv"
    rounds(w, 1)
    assert [accidents.market_command(w, "payroll", "--out", file).exit_code for _ in range(2)] == [0, 0]
    first, paid = file.read_bytes(), payroll(w)
    rounds(w, 1)
    refusal = accidents.market_command(w, "payroll", "--out", file)
    assert refusal.exit_code and "mark-paid" in refusal.output and file.read_bytes() == first
    assert "payroll.csv lists" in accidents.market_command(w, "payroll").output
    owed = payroll(w)
    assert accidents.market_command(w, "mark-paid", file).exit_code == 0 and payroll(w) == owed - paid
    assert accidents.market_command(w, "payroll", "--out", file).exit_code == 0 and file.read_bytes() != first


def test_a_payroll_that_was_edited_and_marked_makes_way_for_the_next(w):
    file = w.folder / "payroll.csv"
    rounds(w, 1)
    accidents.market_command(w, "payroll", "--out", file)
    file.write_text(edited := "".join(file.read_text().splitlines(keepends=True)[:2]))
    assert accidents.market_command(w, "mark-paid", file).exit_code == 0
    assert accidents.market_command(w, "payroll", "--out", file).exit_code == 0
    assert (w.folder / "payroll.earlier-1.csv").read_text() == edited != file.read_text()


def test_a_renamed_file_whose_data_changed_too_still_stops_and_pays(w):
    w.work()
    with (w.folder / "numbers.csv").open("a") as numbers:
        numbers.write("1000\n")
    accidents.rename_file(w)
    hits = len(w.hits())
    with pytest.raises(OrchestratorError, match="has changed"):
        w.tick()
    said = CliRunner().invoke(main, ["stop", str(w.path)]).output
    assert "has changed" in said and "database is lost" not in said
    assert (w.campaign.status().state, len(w.hits())) == ("finished", hits)
    assert {each["AssignmentStatus"] for each in w.assignments()} == {"Approved"}


def test_an_older_state_does_not_replace_an_export_until_it_has_caught_up(w):
    assert not w.sheet("answers.csv")
    backup = accidents.back_up_state(w)
    rounds(w, 1)
    answers = w.sheet("answers.csv")
    shutil.rmtree(w.campaign.folder)
    shutil.copytree(backup / w.campaign.folder.name, w.campaign.folder)
    with pytest.raises(OrchestratorError, match="state lacks"):
        w.sheet("answers.csv")
    w.tick()
    assert len(w.sheet("answers.csv")) == len(answers) > 0


def test_a_restored_backup_knows_which_files_the_campaign_wrote(w):
    w.sheet("answers.csv")
    accidents.restore_state(w, accidents.back_up_state(w))
    rounds(w, 1)
    assert w.sheet("answers.csv") and not list((w.folder / "out").glob("*.earlier-*"))


def test_a_backup_is_private_and_replaces_nothing(w):
    backup = w.folder / "backup"
    assert accidents.market_command(w, "backup", "--out", backup).exit_code == 0
    assert [path.name for path in backup.iterdir()] == ["market.db"] and backup.stat().st_mode & 0o077 == 0
    assert "new folder" in accidents.market_command(w, "backup", "--out", backup).output
    with pytest.raises(OrchestratorError, match="new folder"):
        w.campaign.backup(w.campaign.folder.parent)
    with pytest.raises(OrchestratorError, match="new folder"):
        w.campaign.backup(backup)
    assert accidents.back_up_state(w).stat().st_mode & 0o077 == 0
