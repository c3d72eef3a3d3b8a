import sqlite3
from contextlib import closing, suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from orchestrator.campaign.storage.ledger import Ledger, OverBudget, Payment, Totals
from orchestrator.campaign.storage.store import Store
from orchestrator.errors import OrchestratorError
from orchestrator.money import Fees, Money, to_cents


@pytest.fixture
def ledger():
    with closing(Store(None)) as store:
        ledger = Ledger(store)
        ledger.set_budget(100)
        yield ledger


def payment(ref, amount):
    return Payment(ref, ref, "AWORKER", "reward", amount, 2)


def test_money_moves_from_a_hold_to_a_worker_without_ever_being_free(ledger):
    ledger.hold("slots", 60)
    ledger.promise(payment("a", 18), "slots")
    assert (ledger.totals(), ledger.held("slots")) == (Totals(100, 0, 60), 40)
    ledger.mark(payment("a", 18), "paid")
    ledger.release("slots")
    assert ledger.totals() == Totals(100, 20, 0)


def test_a_change_past_the_budget_is_refused_whole(ledger):
    ledger.hold("slots", 100)
    for change in (
        lambda: ledger.hold("slots", 101),
        lambda: ledger.set_budget(99),
        lambda: ledger.promise(payment("a", 1)),
    ):
        with pytest.raises(OverBudget):
            change()
        assert ledger.totals() == Totals(100, 0, 100)


def test_nothing_is_paid_for_twice(ledger):
    ledger.promise(payment("a", 1))
    with pytest.raises(sqlite3.IntegrityError):
        ledger.promise(payment("a", 1))


@given(
    st.lists(
        st.tuples(st.sampled_from(["hold", "promise", "paid", "void"]), st.sampled_from("xyz"), st.integers(0, 70))
    )
)
def test_the_totals_always_equal_the_entries(steps):
    with closing(Store(None)) as store:
        ledger = Ledger(store)
        ledger.set_budget(100)
        for number, (action, name, amount) in enumerate(steps):
            with suppress(OverBudget):
                if action == "hold":
                    ledger.hold(name, amount)
                elif action == "promise":
                    ledger.promise(payment(str(number), amount), name)
                elif due := ledger.payments("due"):
                    ledger.mark(due[0], action)
            spent, promised = (sum(p.amount + p.fee for p in ledger.payments(state)) for state in ("paid", "due"))
            assert ledger.totals() == Totals(100, spent, promised + sum(map(ledger.held, "xyz")))
            assert ledger.totals().left >= 0


@pytest.mark.parametrize(("reward", "slots", "fee"), [(1, 1, 1), (7, 1, 1), (8, 1, 2), (50, 9, 10), (50, 10, 20)])
def test_amazons_fees(reward, slots, fee):
    assert Fees().on_reward(reward, slots) == fee


@pytest.mark.parametrize("text", ["0.001", "-1", "ten", "NaN", "Infinity", "1,50"])
def test_what_is_not_whole_cents_is_not_money(text):
    with pytest.raises(ValueError, match="not an amount"):
        to_cents(text)


def test_money_is_shown_with_its_currency():
    assert [str(Money(123450)), str(Money(5, "GBP"))] == ["$1,234.50", "£0.05"]


def test_a_database_from_a_later_release_is_refused(tmp_path):
    with closing(sqlite3.connect(tmp_path / "db")) as database:
        database.execute("PRAGMA user_version = 3")
    with pytest.raises(OrchestratorError, match="has format 3"):
        Store(tmp_path / "db")
