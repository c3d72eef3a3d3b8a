"""Whatever people do, in whatever order, the market's running counts agree with its records."""

from collections import Counter
from contextlib import closing, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from hypothesis import given
from hypothesis import strategies as st

from orchestrator.errors import OrchestratorError
from orchestrator.market.core import Market
from orchestrator.market.requester.hit_operations import HitOperations
from orchestrator.market.work.hits import HitExtensions
from orchestrator.money import Fees
from tests.market.harness import PAGE

KEYS = [["a", "b"], ["b"], ["c"], []]  # of four HITs, each of two slots and one use of an allowance of two
FUNDS, COST = 100, 12
ACTIONS = ["accept"] * 3 + ["submit"] * 2 + ["return", "approve", "reject", "bonus", "wait", "expire", "reopen"]
steps = st.lists(st.tuples(st.sampled_from(ACTIONS), st.integers(0, 3), st.sampled_from("XYZ")), min_size=30)


def act(market, action, hit_id, name):
    worker, assignments = market.workers.enrol(name, name), market.assignments
    theirs = market.store.row("SELECT * FROM work WHERE worker = ? ORDER BY number DESC", name)
    if action == "accept":
        market.offers.accept(worker, market.hits.find(hit_id))
    elif action in ("expire", "reopen"):
        market.hits.set_expiry(hit_id, 0 if action == "expire" else market.store.now + 500)
    elif theirs and action != "wait":
        {
            "submit": lambda: assignments.submit(theirs, [("animal", "otter")]),
            "return": lambda: assignments.give_back(theirs),
            "approve": lambda: assignments.approve(theirs, None, override=True),
            "reject": lambda: assignments.reject(theirs, "No."),
            "bonus": lambda: market.accounts.pay_bonus(theirs, 3, "Good."),
        }[action]()


@given(steps)
def test_slots_keys_allowances_and_money_always_add_up(steps):
    now = 1000.0
    with TemporaryDirectory() as folder, closing(Market(Path(folder), Fees(), durable=False)) as market:
        store, accounts = market.store, market.accounts
        store.clock = lambda: now
        with market.transaction():
            accounts.set_available(FUNDS)
            kind = HitOperations(market).create_hit_type("Animals", "Name it.", "0.10", 60, 150)["HITTypeId"]
            ids = [market.hits.create(kind, PAGE, 2, 500, None, HitExtensions(k, ("c", 1, 2)))["id"] for k in KEYS]
        for action, hit, name in steps:
            now += 50 * (action == "wait")
            with suppress(OrchestratorError), market.transaction():
                act(market, action, ids[hit], name)

        live = store.rows("SELECT * FROM assignments WHERE live")
        for hit in store.rows("SELECT * FROM hits"):
            count = Counter(each["status"] for each in live if each["hit"] == hit["number"])
            found = (count["Held"], count["Submitted"], count["Approved"] + count["Rejected"])
            assert (hit["held"], hit["submitted"], hit["reviewed"]) == found and sum(found) <= 2
        used = sorted((each["worker"], key) for each in live for key in KEYS[each["hit"] - 1])
        assert used == [tuple(row) for row in store.rows("SELECT * FROM used_keys")]
        uses = Counter(each["worker"] for each in live)
        assert uses == Counter(dict(store.rows("SELECT worker, uses FROM used_allowances")))
        assert max(uses.values(), default=0) <= 2
        bonuses = store.value("SELECT count(*) FROM payments WHERE kind = 'bonus'")
        assert accounts.charged() == COST * sum(each["status"] == "Approved" for each in live) + 4 * bonuses
        assert accounts.charged() + accounts.on_hold() <= FUNDS
