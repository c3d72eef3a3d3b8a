"""A language model in a campaign, against a stand-in on loopback."""

import csv
import os
import shutil
import signal
from decimal import Decimal
from random import Random

import pytest

from orchestrator import Campaign
from orchestrator.campaign.models import consulting
from orchestrator.campaign.preparation.plan import Forecaster
from orchestrator.errors import InputError, OrchestratorError, TryAgain
from testbed.chat_server import KEY, MODEL, NONSENSE, ChatServer
from testbed.world import FORKS

ITEMS = 24
LABEL = '[label]\nitems = "items.csv"\nquestion = "Is the writer glad?"\nembeddings = "none"\n'


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setattr(consulting, "FIRST_PAUSE", 0)
    with ChatServer(lambda user: "Yes." if "lovely" in user else "no") as server:
        yield server


@pytest.fixture
def make(tmp_path, server):
    rows = "".join(f"{n},Day {n} was {'lovely' if n % 2 else 'awful'}\n" for n in range(ITEMS))
    (tmp_path / "items.csv").write_text(f"id,text\n{rows}")

    def make(marketplace='kind = "solo"', budget="1.00", job=LABEL, key=KEY, **machine):
        (keys := tmp_path / "keys.env").touch(0o600)
        keys.write_text(f"{keys.read_text()}\nCHAT_KEY={key}\n")
        usual = {"url": server.url, "model": MODEL, "key_env": "CHAT_KEY", "input_price": "0.15", "output_price": "0.6"}
        table = "".join(f'{name} = "{value}"\n' for name, value in (usual | machine).items())
        (path := tmp_path / "study.toml").write_text(
            f'budget = "{budget}"\nenv_file = "keys.env"\n[marketplace]\n{marketplace}\n{job}\n'
            f'[[machines]]\nname = "chat"\n{table}'
        )
        return Campaign(path)

    return make


def cost(campaign):
    with campaign.desk() as desk:
        return Decimal(desk.books.calls.spent) / 10**12


def bill(server, input_price="0.15"):
    return sum(ins * Decimal(input_price) + outs * Decimal("0.6") for ins, outs in server.bill) / 10**6


def opinions(campaign):
    return {question.detail["id"]: said.value for question, said in campaign.log().machines["chat"].items()}


def test_a_solo_study_sends_nothing_before_live_and_pays_exactly_once(make, server, tmp_path):
    campaign, said = make(), []
    assert server.url in campaign.check().facts["machine chat"]
    with pytest.raises(OrchestratorError, match=r"(?s)24 question.*at most \$1.00.*--live"):
        campaign.tick()
    assert not server.requests
    status = campaign.tick(live=True, say=said.append)
    campaign.tick()
    assert opinions(campaign) == {str(n): n % 2 for n in range(ITEMS)}
    assert (status.state, status.spent, status.reserved) == ("finished", Decimal("0.01"), 0)
    assert cost(campaign) == bill(server) and len(server.requests) == ITEMS and server.url in said[0]
    campaign.export(tmp_path / "out")
    rows = list(csv.DictReader((tmp_path / "out/ledger.csv").read_text("utf-8-sig").splitlines()))
    assert Decimal(rows[0]["amount"]) == bill(server) and sum(Decimal(row["amount"]) for row in rows) == status.spent
    assert {said.probability for said in campaign.log().machines["chat"].values()} == {1}
    page = campaign.report().read_text()
    assert MODEL in page and "You label data" in page and "$0.000" in page
    assert not any(KEY.encode() in path.read_bytes() for path in campaign.folder.iterdir() if path.is_file())

    items = tmp_path / "items.csv"
    items.write_text(items.read_text().replace("Day 0 was awful", "Day 0 was lovely"))
    campaign.tick()
    assert opinions(campaign)["0"] == 1 and len(server.requests) == ITEMS + 1
    with pytest.raises(OrchestratorError, match="--live"):
        make(url=f"{server.url}/other").tick()


@pytest.mark.parametrize("seed", range(3))
def test_the_cap_holds_through_faults(make, server, seed):
    faults = [429, 500, 503, "chatter", "negative", "no usage", *NONSENSE, "slow", *[None] * 16]
    server.fault = lambda number: Random(f"{seed} {number}").choice(faults) if number > 1 else None
    campaign = make(budget="0.05", input_price="10", timeout_seconds=0.4)
    status = campaign.tick(live=True)
    assert 0 < bill(server, "10") <= cost(campaign) <= status.spent <= Decimal("0.05") and not status.reserved
    assert "budget ran out" in status.attention[0]
    server.fault = lambda number: None
    assert not make(input_price="10").tick().attention
    assert len(opinions(campaign)) > ITEMS * 0.7


def test_a_bill_beyond_all_bounds_ends_the_calls(make, server):
    server.fault = lambda number: "inflated"
    status = make().tick(live=True)
    assert (status.spent, len(server.requests)) == (1, 1)


def _tick(path):
    Campaign(path).tick(live=True)


def test_a_kill_repeats_only_the_calls_in_flight_and_counts_them(make, server):
    campaign = make()
    victim = FORKS.Process(target=_tick, args=(campaign.path,))
    server.fault = lambda number: os.kill(victim.pid, signal.SIGKILL) if number == 10 else None
    victim.start()
    victim.join()
    assert victim.exitcode == -signal.SIGKILL
    assert not campaign.tick().reserved
    assert len(opinions(campaign)) == ITEMS < len(server.requests) <= ITEMS + 4
    assert cost(campaign) > bill(server)


def test_retry_after_is_respected_and_a_refused_option_dropped(make, server):
    server.retry_after, server.fault = "0.3", lambda number: 429 if number == 1 else "no logprobs"
    (campaign := make()).tick(live=True)
    assert server.requests[1][0] - server.requests[0][0] >= 0.3
    assert len(server.requests) == ITEMS + 2 and cost(campaign) == bill(server)


def test_an_outage_is_a_passing_fault_that_does_not_show_the_key(make, server):
    server.fault = lambda number: 503
    with pytest.raises(TryAgain, match=r"503.*\[key\]"):
        make().tick(live=True)
    server.fault = lambda number: None
    assert make().tick().state == "finished"


def test_with_people(world, make, server, tmp_path):
    """Mistakes show before anybody is hired, restored books keep the tokens, and an outage holds up nobody's pay."""
    world = world()
    market = f'kind = "self-hosted"\nurl = "{world.market.url}"'
    for mistake, advice in ({"key": "sk-wrong-secret"}, "key_env"), ({"model": "other"}, "url and model"):
        with pytest.raises(OrchestratorError, match=advice) as raised:
            make(market, "5.00", **mistake).tick(live=True)
        assert "secret" not in str(raised.value) and not world.api.list_hits()["HITs"]
    world.campaign = campaign = make(market, "5.00")
    shutil.copytree(campaign.folder, tmp_path / "backup")
    assert campaign.tick(live=True).open_hits and cost(campaign) == bill(server) > 0
    shutil.rmtree(campaign.folder)
    shutil.copytree(tmp_path / "backup", campaign.folder)
    server.fault = lambda number: 503
    status = campaign.tick(live=True)
    assert cost(campaign) == bill(server) and "HTTP 503" in str(status.attention)
    with campaign.desk() as desk:
        world.crowd = desk.crowd
    world.work()
    assert campaign.tick().spent > Decimal("0.10") and not campaign.audit()


def test_a_dry_run_simulates_the_model_for_each_variable(make, server, tmp_path):
    rows = "mood,Which mood?,glad\nmood,,sad\ntopic,Which topic?,day\ntopic,,night\n"
    (tmp_path / "codebook.csv").write_text(f"variable,question,label\n{rows}")
    campaign = make('kind = "simulated"', job=f'{LABEL}codebook = "codebook.csv"', key="")
    campaign.run()
    assert {said.value for said in campaign.log().machines["chat"].values()} <= {"glad", "sad", "day", "night"}
    assert len(campaign.log().machines["chat"]) == 2 * ITEMS
    assert cost(campaign) and not server.requests and not campaign.audit()


def test_a_model_is_tried_even_if_no_pair_is_doubtful(make, server):
    campaign = make(job='[match]\nleft = "items.csv"\nright = "items.csv"')
    campaign.tick(live=True)
    assert len(campaign.log().machines["chat"]) == len(server.requests) == 1
    assert "second record" in server.requests[0][1]["messages"][1]["content"]


def test_a_model_elsewhere_needs_prices(tmp_path):
    (path := tmp_path / "a.toml").write_text(
        f'budget = "1"\n{LABEL}[[machines]]\nname = "a"\nmodel = "b"\nurl = "https://example.invalid/v1"'
    )
    with pytest.raises(InputError, match="input_price and output_price"):
        Campaign(path)


@pytest.mark.parametrize("fault", [400, 502])
def test_a_long_outage_costs_one_call_a_tick_and_gives_up_no_run_of_items(make, server, fault):
    server.fault = lambda number: fault if number > 2 else None
    campaign = make(concurrency=1)
    for _ in range(4):
        with pytest.raises(TryAgain):
            campaign.tick(live=True)
    with campaign.desk() as desk:
        assert desk.books.store.one("SELECT count(*) FROM calls") == 2 + consulting.MOST_FAILURES + 3
    server.fault = lambda number: None
    campaign.tick()
    assert len(opinions(campaign)) == ITEMS - (fault == 400)  # the first refusal looks like the item's fault


def test_a_mistake_in_a_model_holds_up_no_pay_when_every_tick_is_given_live(world, make, server):
    world, said = world(), []
    market = f'kind = "self-hosted"\nurl = "{world.market.url}"'
    world.campaign = make(market, "5.00")
    assert world.campaign.tick(live=True).open_hits
    with world.campaign.desk() as desk:
        world.crowd = desk.crowd
    world.work()
    assert make(market, "5.00", model="other").tick(live=True, say=said.append).spent > Decimal("0.10")
    assert "another `name`" in said[0] and {body["model"] for _, body in server.requests} == {MODEL}


def test_a_forecast_simulates_the_model_and_counts_its_tokens(make, server):
    with make(input_price="10", marketplace='kind = "simulated"').desk() as desk:
        forecast = Forecaster(desk, seconds=0.5).forecast()
    assert 2 < forecast.rows[0].figures["spent"].value <= 50 and not server.requests
    assert any("80% right" in note for note in forecast.notes)
