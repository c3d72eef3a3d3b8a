"""A campaign is bound to its rows, however they are saved, and pays whatever becomes of them."""

import csv
from codecs import BOM_UTF8
from decimal import Decimal
from hashlib import sha256

import pytest
from openpyxl import Workbook

from orchestrator import OrchestratorError

RESAVED = {
    "mark": lambda text: BOM_UTF8 + text,
    "line ends": lambda text: text.replace(b"\n", b"\r\n").rstrip(),
    "quotes": lambda text: b"".join(b'"%s"\n\n' % line for line in text.title().split()),
}


def rewrite(w, change):
    path = w.folder / "numbers.csv"
    path.write_bytes(change(path.read_bytes()))


@pytest.mark.parametrize("how", RESAVED)
def test_saving_the_same_cells_again_changes_nothing(world, how):
    w = world()
    w.tick()
    rewrite(w, RESAVED[how])
    assert w.finish().answers == 24
    assert w.campaign.workers() and len(w.sheet("labels.csv")) == 24 and w.sheet("amendments.csv") == []


def test_a_total_row_is_no_change_and_stays_data_where_a_campaign_began_with_it(world):
    w = world()
    rewrite(w, lambda text: b"".join(b"%s,x\n" % line for line in text.split()))
    w.tick()
    rewrite(w, lambda text: text + b"Total,\n")
    w.tick()
    with w.desk() as desk:
        desk.books.store.set(trimmed=False)
    with pytest.raises(OrchestratorError, match="has changed"):
        w.tick()


def test_the_same_cells_may_move_to_another_format_or_encoding(world):
    w = world()
    w.tick()
    rewrite(w, lambda text: text.decode().encode("utf-16"))
    with pytest.raises(OrchestratorError, match="name its encoding"):
        w.tick()
    w.amend(toy={"encoding": "utf-16"})
    w.tick()
    book = Workbook()
    for cell in ("number", *range(24)):
        book.active.append([cell])
    book.save(w.folder / "numbers.xlsx")
    w.amend(toy={"numbers": "numbers.xlsx"})
    assert w.finish().answers == 24


@pytest.mark.parametrize("how", ["mark", "line ends"])
def test_a_campaign_bound_by_bytes_is_bound_by_rows_from_now_on(world, how):
    w = world()
    w.tick()
    original = (w.folder / "numbers.csv").read_bytes()
    with w.desk() as desk:
        store = desk.books.store
        store.set(terms=store.get("terms") | {"toy.numbers": f"sha256:{sha256(original).hexdigest()}"})
    rewrite(w, lambda text: text + b"99\n")
    with pytest.raises(OrchestratorError, match="has changed"):
        w.tick()
    rewrite(w, lambda _: RESAVED[how](original))
    w.tick()
    rewrite(w, lambda _: RESAVED["quotes"](original))
    assert w.finish().answers == 24 and w.sheet("amendments.csv") == []


@pytest.mark.parametrize("name", ["numbers.csv", "known.csv"])
@pytest.mark.parametrize("content", [None, b"", b'number\n"1', b"\xff\xfe\x00"])
def test_workers_are_paid_and_the_books_exported_whatever_becomes_of_an_input(world, name, content):
    w = world(toy={"known": "known.csv"})
    (w.folder / "known.csv").write_text("number\n")
    w.tick()
    w.work()
    (w.folder / name).unlink() if content is None else (w.folder / name).write_bytes(content)
    for command in (w.tick, w.campaign.stop, lambda: w.campaign.export(w.folder / "out")):
        with pytest.raises(OrchestratorError, match=name):
            command()
    answers, ledger = (
        list(csv.DictReader((w.folder / "out" / sheet).read_text().splitlines()))
        for sheet in ("answers.csv", "ledger.csv")
    )
    status = w.campaign.status()
    assert (status.state, status.reserved, len(answers)) == ("finished", 0, 12)
    assert sum(Decimal(row["amount"]) + Decimal(row["fee"]) for row in ledger) == status.spent > 0
    assert not (w.folder / "out" / "labels.csv").exists()


def test_a_raised_budget_pays_what_is_owed_though_an_input_is_gone(world):
    w = world(budget="1.00")
    w.crowd.pace = 3
    assert w.finish().owed
    (w.folder / "numbers.csv").unlink()
    w.amend(budget="9.00")
    with pytest.raises(OrchestratorError, match="can't be read"):
        w.tick()
    assert not w.campaign.status().owed
