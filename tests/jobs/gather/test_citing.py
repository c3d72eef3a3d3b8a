"""Fields with rules, checked sources, and seeds."""

import pytest
from pydantic import ValidationError

from orchestrator import Campaign
from orchestrator.engines.crowdgather.queries import Query
from orchestrator.errors import InputError
from orchestrator.jobs.gather.settings import GatherSettings
from tests.jobs.gather.world import asked, exported, flat_job, listed, votes, write

URL, TOWN = {"name": "url", "type": "url", "required": True}, {"name": "town", "identifies": True}


def column(job, answers, name, sheet="entities.csv"):
    return {row["name"]: row[name] for row in exported(job, answers, sheet)}


@pytest.mark.parametrize("field", [{"type": "choice"}, {"choices": ["a"]}, {"type": "link"}, {"requird": True}])
def test_a_field_that_makes_no_sense_is_refused(field):
    with pytest.raises(ValidationError):
        GatherSettings(entity="town", fields=[{"name": "x", **field}])


def test_plain_fields_are_bound_as_before_and_take_anything():
    job = flat_job(fields=["url"])
    assert str(job.settings.fields) == "['url']"
    assert column(job, [listed(job, "a", {"name": "Cat", "url": "google it"})], "url") == {"Cat": "google it"}


def test_a_row_without_its_source_is_no_mention():
    job = flat_job(fields=[URL])
    answers = [listed(job, url, {"name": "Cat", "url": url}) for url in ("google it", "  ", "example.org/cat")]
    [row] = exported(job, answers)
    assert (row["url"], row["mentions"], row["confirmed"]) == ("https://example.org/cat", 1, 0)


def test_branches_are_rows_of_their_own(tmp_path):
    job = flat_job(fields=[TOWN], known=write(tmp_path / "have.csv", ["name", "town"], [("Pantry", "Toledo")]))
    rows = [{"name": "Pantry", "town": town} for town in ("Akron", "Dayton", "akron", "toledo")]
    answers = [listed(job, "a", *rows), listed(job, "b", rows[0])]
    assert [(row["name"], row["town"], row["confirmed_by"]) for row in exported(job, answers)] == [
        ("Pantry", "Akron", "two mentions"),
        ("Pantry", "Dayton", ""),
        ("Pantry", "Toledo", "owner"),
    ]
    with pytest.raises(InputError, match="line 2: 'Pantry' has no town"):
        flat_job(fields=[TOWN], known=write(tmp_path / "bare.csv", ["name"], [["Pantry"]]))


@pytest.mark.parametrize(("vote", "grounds"), [(1, "two mentions | checked source"), (0, "two mentions")])
def test_the_export_has_the_source_that_was_checked(vote, grounds):
    job = flat_job(fields=[URL])
    answers = [listed(job, worker, {"name": "Cat", "url": "example.org/a"}, k=5, no_more=True) for worker in "ab"]
    [check] = asked(job, answers, "tuple")
    assert job.card(check).link == "https://example.org/a" and check.authors == ("a", "b")
    answers += votes(check, vote) + [listed(job, worker, {"name": "Cat", "url": "example.org/b"}) for worker in "cde"]
    [row] = exported(job, answers)
    assert (row["confirmed_by"], row["url"][-1]) == (grounds, "a" if vote else "b")


def test_only_seeds_that_survive_are_exported_and_excluded(tmp_path):
    job = flat_job(seeds=write(tmp_path / "old.csv", ["name"], [["Cat"], ["Snark"]]))
    assert not exported(job, [])
    cat, snark = sorted(asked(job, [], "tuple"), key=lambda check: check.key)
    answers = votes(cat, 1) + votes(snark, 0)
    assert [(row["name"], row["source"], row["confirmed_by"]) for row in exported(job, answers)] == [
        ("Cat", "seed", "votes")
    ]
    assert column(job, answers, "confirmed", "doubtful.csv") == {"Snark": 0}
    assert {each.name for query in asked(job, answers, "enumerate") for each in Query.of(query).exclude} == {"Cat"}
    assert column(job, [listed(job, "a", "Snark")], "confirmed") == {"Snark": 0}


def test_a_dry_run_fills_every_kind_of_field(tmp_path):
    write(tmp_path / "old.csv", ["name", "town"], [(f"Pantry {number}", "Akron") for number in range(8)])
    (tmp_path / "c.toml").write_text("""
name = "c"
budget = "25"
max_rounds = 4
[gather]
entity = "food bank"
seeds = "old.csv"
fields = [{ name = "town", identifies = true }, { name = "url", type = "url", required = true },
  { name = "opened", type = "date" }, { name = "staff", type = "number" },
  { name = "kind", type = "choice", choices = ["pantry", "depot"] }]
""")
    campaign = Campaign(tmp_path / "c.toml")
    campaign.run()
    rows = list(campaign.outcome().sheets["entities.csv"].records())
    assert {row["source"] for row in rows} == {"crowd", "seed"}
    assert all(row["url"].startswith("https://") for row in rows if row["source"] == "crowd")
    assert any(row["opened"] and row["staff"] and row["kind"] and "source" in row["confirmed_by"] for row in rows)
