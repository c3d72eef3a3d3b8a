import pytest

from orchestrator.campaign.loop.reconciling import Reconciler
from orchestrator.marketplaces.mturk import client as mturk_client
from orchestrator.marketplaces.mturk.funding import RequesterFunding
from testbed.chaos import run_chaos


@pytest.fixture(autouse=True)
def no_pauses(monkeypatch):
    monkeypatch.setattr(mturk_client, "FIRST_PAUSE", 0)


@pytest.mark.parametrize("seed", range(3))
def test_the_money_rules_hold_through_faults_and_kills(tmp_path, seed):
    faults = run_chaos(tmp_path, seed, steps=12)
    assert faults.total() >= 5


def test_the_walk_notices_when_the_request_token_is_taken_out(tmp_path_factory, monkeypatch):
    call = mturk_client.MturkClient.call

    def without_token(*arguments, UniqueRequestToken=None, **params):
        return call(*arguments, **params)

    monkeypatch.setattr(mturk_client.MturkClient, "call", without_token)
    with pytest.raises(AssertionError, match="twice"):
        for seed in range(1, 20):
            run_chaos(tmp_path_factory.mktemp("walk"), seed, steps=12)


def test_the_walk_notices_when_the_reservation_is_taken_out(tmp_path_factory, monkeypatch):
    monkeypatch.setattr(RequesterFunding, "reserve", lambda *_: None)
    with pytest.raises(AssertionError, match="more than is reserved"):
        for seed in range(1, 20):
            run_chaos(tmp_path_factory.mktemp("walk"), seed, steps=12)


def test_the_walk_notices_when_reconciliation_is_taken_out(tmp_path, monkeypatch):
    monkeypatch.setattr(Reconciler, "_recover", lambda *_: None)
    with pytest.raises(AssertionError, match=r"could charge|went unreported|bought more"):
        run_chaos(tmp_path, 0, steps=12)
