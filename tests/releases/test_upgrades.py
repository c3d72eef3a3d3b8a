"""What each release stored, mid-round, opens whole in this one and carries on. `make.py` wrote the archives."""

import csv
import json
import signal
import sqlite3
import tarfile
from collections import Counter
from contextlib import closing
from decimal import Decimal
from pathlib import Path

import pytest

from orchestrator import Campaign
from orchestrator.campaign.storage.store import Store
from orchestrator.market.office import Office
from orchestrator.migrations import FORMAT
from testbed.world import FORKS
from tests.releases.stage import JOBS, KINDS, Stage, die_while_migrating, market_folder

RELEASES = sorted(path.name.removesuffix(".tar.xz") for path in Path(__file__).parent.glob("*.tar.xz"))
KEPT = ("state", "budget", "spent", "reserved", "owed", "answers", "rounds", "open_hits", "workers")


def unpack(release, job, kind, into):
    with tarfile.open(Path(__file__).with_name(f"{release}.tar.xz")) as archive:
        archive.extractall(into, [each for each in archive if each.name.startswith(f"{job}-{kind}/")], filter="data")
    return into / f"{job}-{kind}"


def query(path, sql):
    with closing(sqlite3.connect(path)) as db, db:
        db.row_factory = sqlite3.Row
        return [dict(row) for row in db.execute(sql)]


def contents(folder):
    """Every row of every database."""
    return {
        (path, table["name"]): query(path, f"SELECT * FROM {table['name']}")
        for path in folder.rglob("*.db")
        for table in query(path, "SELECT name FROM sqlite_master WHERE type = 'table'")
    }


def formats(folder):
    return {query(path, "PRAGMA user_version")[0]["user_version"] for path in folder.rglob("*.db")}


def missing(before, after):
    """The rows that are lost or changed. There may be new rows, and new columns."""
    names = list(before[0]) if before else []
    old, new = (Counter(tuple(row[name] for name in names) for row in rows) for rows in (before, after))
    return list(old - new)


def sheet(path):
    with path.open(encoding="utf-8-sig") as file:
        return list(csv.DictReader(file))


def columns(path):
    return set(path.read_text(encoding="utf-8-sig").splitlines()[0].split(","))


def resume(stage, folder, addresses):
    """The servers have other ports than they had, so put those wherever an address was stored."""

    def moved(text):
        for key, old in addresses.items():
            text = text.replace(old, f"<{key}>")
        for key in addresses:
            text = text.replace(f"<{key}>", stage.addresses[key])
        return text

    (folder / "keys.env").chmod(0o600)
    (folder / "c.toml").write_text(moved((folder / "c.toml").read_text()))
    stage.restore_prolific(moved((folder / "prolific.json").read_text()))
    market, books = folder / "market/market.db", folder / "c.campaign" / stage.kind / "campaign.db"
    for path, table, column in (
        (books, "notes", "value"),
        (market, "settings", "value"),
        (market, "visits", "finish_url"),
    ):
        with closing(sqlite3.connect(path)) as db, db:
            db.create_function("moved", 1, moved)
            db.execute(f"UPDATE {table} SET {column} = moved({column}) WHERE typeof({column}) = 'text'")


def finish(folder, kind, addresses):
    """The status at the end, and in cents what the marketplace says that workers were given."""
    if kind == "simulated":
        campaign = Campaign(folder / "c.toml")
        assert campaign.audit() == []
        end = campaign.run()
        assert campaign.audit() == []
    else:
        with Stage(folder, kind) as stage:
            resume(stage, folder, addresses)
            campaign = Campaign(folder / "c.toml")
            assert len(campaign.audit()) == folder.name.startswith("label")  # the payment that was cut off
            for _ in range(20):
                if (end := campaign.tick()).state == "finished":
                    break
                stage.work(campaign)
                stage.market.advance(900)
            assert campaign.audit() == []
            if kind == "prolific":
                return end, sum(sum(stage.service.paid(study)) for study in stage.service.studies.values())
    return end, query(market_folder(folder, kind) / "market.db", "SELECT sum(amount) AS n FROM payments")[0]["n"]


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("job", JOBS)
@pytest.mark.parametrize("release", RELEASES)
def test_a_campaign_opens_whole_and_ends_with_nothing_bought_or_paid_twice(tmp_path, release, job, kind):
    folder = unpack(release, job, kind, tmp_path)
    before, then = contents(folder), json.loads((folder / "then.json").read_text())
    market = market_folder(folder, kind) / "market.db"
    books = folder / "c.campaign" / kind / "campaign.db"
    with closing(Store(books)), Office(market.parent):
        after = contents(folder)
    assert {table: lost for table in before if (lost := missing(before[table], after[table]))} == {}

    campaign = Campaign(folder / "c.toml")
    now = campaign.status().to_json()
    assert {key: now[key] for key in KEPT} == {key: then["status"][key] for key in KEPT}
    assert len(campaign.log().final) == then.get("labels", 0)
    assert formats(folder) == {FORMAT}
    campaign.export(folder / "out")
    for path in (folder / "exported").iterdir():
        assert columns(path) <= columns(folder / "out" / path.name)
    for name in ("answers.csv", "ledger.csv"):
        old, new = sheet(folder / "exported" / name), sheet(folder / "out" / name)
        assert old and len(old) == len(new) and missing(old, new) == []

    end, given = finish(folder, kind, then["addresses"])
    assert (end.state, end.reserved, end.open_hits) == ("finished", 0, 0)
    assert end.answers > now["answers"] and Decimal(now["spent"]) < end.spent <= end.budget
    hits = [each["id"] for each in query(market, "SELECT id FROM hits")]
    assert sorted(hits) == sorted(each["hit_id"] for each in query(books, "SELECT hit_id FROM hits"))
    assert given == query(books, "SELECT sum(amount) AS n FROM payments WHERE state = 'paid'")[0]["n"]
    work = query(market, "SELECT id, status FROM assignments WHERE submitted_at")
    Campaign(folder / "c.toml").export(folder / "out")
    answers = sheet(folder / "out/answers.csv")
    assert {each["used"] for each in answers} == {"1"}
    assert {each["status"] for each in work} == {"Approved"}
    assert {each["id"] for each in work} == {each["assignment_id"] for each in answers}


@pytest.mark.parametrize("statement", ["ALTER TABLE", "PRAGMA user_version =", "COMMIT"])
@pytest.mark.parametrize("database", ["campaign", "market"])
def test_a_kill_during_the_migration_loses_nothing(tmp_path, database, statement):
    folder = unpack("0.1.0", "label", "prolific", tmp_path)
    before = contents(folder)
    process = FORKS.Process(target=die_while_migrating, args=(folder, database, statement))
    process.start()
    process.join()
    assert process.exitcode == -signal.SIGKILL
    assert (formats(folder), contents(folder)) == ({1}, before)
    if statement == "COMMIT":
        end, _ = finish(folder, "prolific", json.loads((folder / "then.json").read_text())["addresses"])
        assert end.state == "finished"
