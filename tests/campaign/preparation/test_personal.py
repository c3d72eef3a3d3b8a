"""Nothing from a personal column reaches a worker or the report, unless `show` names it."""

import csv
import sqlite3
from contextlib import closing

import pytest

import orchestrator
from orchestrator import Campaign
from orchestrator.engines.crowdgather.queries import Mention
from orchestrator.engines.crowdgather.resolution.checks import Check


@pytest.fixture
def people(folder):
    """A business directory with a password, and an id that only its values give away."""
    with (folder / "data/businesses/directory.csv").open(encoding="utf-8") as file:
        rows = [[row["id"], row["name"]] for row in csv.DictReader(file)][:80]
    rows = [[*row, f"hunter{at % 3}x", f"987-65-{4000 + at // 2}"] for at, row in enumerate(rows)]
    with (folder / "people.csv").open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([["id", "name", "password", "ref"], *rows])
    (folder / "c.toml").write_text('budget = "2.00"\nmax_rounds = 3\n[match]\nleft = "people.csv"\n')
    return Campaign("c.toml")


def test_a_personal_column_is_compared_and_never_shown(people):
    facts = people.check().facts
    assert (facts["columns that workers see"], facts["columns compared"]) == ("name", "name, password, ref")
    assert people.run().answers
    with closing(sqlite3.connect(people.folder / "market" / "market.db")) as market:
        published = "".join(market.iterdump())
    rules = next(path for path in people.export("out") if path.name == "rules.csv")
    written = [path.read_text(encoding="utf-8") for path in (*people.preview(), people.report(), rules)]
    assert not any(secret in text for text in (published, *written) for secret in ("hunter", "987-65"))


def test_show_overrules_with_a_warning(people, edit):
    edit("c.toml", "[match]", '[match]\nshow = ["name", "ref"]')
    assert "personal data, in: ref" in str(people.check())
    assert "987-65" in people.preview()[0].read_text(encoding="utf-8")


def test_init_hides_a_national_id_and_does_not_use_it_up_as_the_id(folder):
    (folder / "a.csv").write_text("soc_sec_id,name\n4546903,Ann\n7011360,Bo\n")
    job = orchestrator.init("a.csv").settings.job
    assert (job.id, job.show) == ("id", ["name"])


def test_a_column_is_hidden_along_with_its_partner_in_the_other_table(folder):
    for name, column in (("a.csv", "SS Number"), ("b.csv", "code")):
        (folder / name).write_text(f"id,name,{column}\n1,Ann,4546903\n2,Bo,7011360\n")
    assert orchestrator.init("a.csv", "b.csv").settings.job.show == ["name"]


def test_a_table_of_nothing_but_personal_columns_needs_show(folder):
    (folder / "a.csv").write_text("id,email\n1,a@x.example\n2,b@x.example\n")
    assert "Every column looks personal" in orchestrator.init("a.csv").check().problems[0]


def test_init_does_not_have_a_personal_column_labelled(folder):
    (folder / "a.csv").write_text("id,contact,word\n1,+44 20 7946 0958,oak\n2,+44 20 7946 0959,elm\n")
    assert orchestrator.init("a.csv", question="A tree?").settings.job.text == "word"


def test_the_personal_details_of_known_entities_reach_only_the_export(folder):
    (folder / "have.csv").write_text("name,contact\nAnn Lee,ann@lab.example\n")
    gather = '[gather]\nentity = "chemist"\nfields = ["contact"]\nknown = "have.csv"\n'
    (folder / "g.toml").write_text(f'budget = "1.00"\n{gather}')
    campaign = Campaign("g.toml")
    with campaign.desk() as desk:
        domain = desk.job.domain
        question = Check(Mention("Ann Lee", domain.root)).question(domain, 0.5, {"contact": "ann@lab.example"})
        assert "ann@" not in repr(desk.job.card(question))
    report = campaign.report().read_text(encoding="utf-8")
    assert "Ann Lee" in report and "ann@" not in report
    assert "ann@" in campaign.export("out")[0].read_text()
