"""Fields with rules, checked sources, and seeds."""

from dataclasses import replace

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


def test_a_source_that_is_voted_down_gives_way_to_the_next():
    job = flat_job(fields=[URL])
    cited = {"a": "example.org/wrong", "b": "example.org/wrong", "c": "example.org/cat"}
    answers = [listed(job, worker, {"name": "Cat", "url": url}, k=5, no_more=True) for worker, url in cited.items()]
    for vote, page in enumerate(["wrong", "cat"]):
        [check] = asked(job, answers, "tuple")
        assert job.card(check).link == f"https://example.org/{page}"
        answers += votes(check, vote)
    [row] = exported(job, answers)
    assert (row["url"], row["confirmed_by"]) == ("https://example.org/cat", "two mentions | checked source")


@pytest.mark.parametrize(("vote", "listed_in", "grounds"), [(1, 3, ["votes"]), (0, 3, []), (0, 1, ["two mentions"])])
def test_a_checker_who_later_types_the_name_is_no_second_mention(vote, listed_in, grounds):
    job = flat_job()
    answers = [listed(job, "a", "Snark", k=5, no_more=True) for _ in range(3)]
    [check] = asked(job, answers, "tuple")
    answers += [*votes(check, vote, 5), replace(listed(job, "voter 0", "Snark"), round=listed_in)]
    assert [row["confirmed_by"] for row in exported(job, answers) if row["confirmed"]] == grounds


def test_a_seed_waits_for_a_worker_to_supply_a_required_field(tmp_path):
    job = flat_job(fields=[URL], seeds=write(tmp_path / "old.csv", ["name", "url"], [("Cat", "n/a")]))
    assert "1 of them lack a required field" in job.describe()["Seeds"]
    answers = votes(*asked(job, [], "tuple"), 1, 10)
    assert column(job, answers, "confirmed", "doubtful.csv") == {"Cat": 0} and not asked(job, answers, "tuple")
    cited = {"name": "Cat", "url": "example.org/cat"}
    answers += [replace(listed(job, "a", cited, k=5, no_more=True), round=3) for _ in range(3)]
    [check] = asked(job, answers, "tuple")
    [row] = exported(job, answers + votes(check, 1, 5))
    assert (row["url"], row["confirmed_by"]) == ("https://example.org/cat", "checked source")


def test_a_seed_just_over_the_bar_gets_more_votes(tmp_path):
    job = flat_job(seeds=write(tmp_path / "old.csv", ["name"], [["Cat"]]))
    [check] = asked(job, [], "tuple")
    answers = votes(check, 1, 2)
    assert 0.9 < column(job, answers, "probability")["Cat"] < 0.99 and asked(job, answers, "tuple") == [check]


def test_a_dry_run_fills_every_kind_of_field(tmp_path):
    write(tmp_path / "old.csv", ["name", "town", "url"], [(f"Pantry {n}", "Akron", f"a.org/{n}") for n in range(8)])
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
    assert all(row["url"].startswith("https://") for row in rows)
    assert any(row["opened"] and row["staff"] and row["kind"] and "source" in row["confirmed_by"] for row in rows)


def test_more_seeds_than_could_be_checked_are_refused(tmp_path):
    with pytest.raises(InputError, match="over 20,000 seeds"):
        flat_job(seeds=write(tmp_path / "old.csv", ["name"], [[f"Cat {number}"] for number in range(20_001)]))
