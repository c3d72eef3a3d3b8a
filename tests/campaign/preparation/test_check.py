import re

import pytest

from orchestrator import Campaign


def test_a_sound_campaign_shows_its_candidates_columns_and_cost(cli, folder):
    said = cli("check", "match.toml")
    for fact in ("Candidate pairs", "description", "First round", "Hourly wage", "No problems found"):
        assert fact in said
    assert not (folder / "products.campaign" / "simulated").exists()


def test_all_the_problems_are_reported_together(cli, edit, folder):
    edit("data/products/shop_a.csv", "A002,", "A001,")
    edit("match.toml", "shop_b.csv", "gone.csv")
    edit("match.toml", "[simulation]", '[pay]\nhourly = "2.00"\n[templates]\ntuple = "my.html"\n[simulation]')
    (folder / "my.html").write_text("\n{% if %}")
    said = cli("check", "match.toml", fails=True)
    for problem in ("3 problems", "shop_a.csv, line 3", "gone.csv", "my.html, line 2", "low wage"):
        assert problem in said


def test_a_budget_that_buys_nothing_is_a_problem(edit):
    edit("match.toml", '"15.00"', '"0.01"')
    (problem,) = Campaign("match.toml").check().problems
    assert "does not buy even one HIT" in problem


def test_a_live_marketplace_is_checked_without_spending(edit, monkeypatch):
    monkeypatch.delenv("ORCHESTRATOR_MARKET_KEY_ID", raising=False)
    edit("match.toml", "[simulation]", '[marketplace]\nkind = "self-hosted"\nurl = "http://127.0.0.1"\n[simulation]')
    (problem,) = Campaign("match.toml").check().problems
    assert "ORCHESTRATOR_MARKET_KEY_ID" in problem


def test_a_preview_holds_only_the_columns_on_show(edit, folder):
    edit("match.toml", 'id = "id"', 'show = ["name"]')
    pages = [path.read_text(encoding="utf-8") for path in Campaign("match.toml").preview("pages")]
    assert all("Another colour or price" in page and "<th>name" in page for page in pages)
    assert not any("<th>description" in page or re.search(r"\bA\d{3}\b", page) for page in pages)


@pytest.mark.parametrize(("name", "kind"), [("label", "tuple"), ("gather", "enumerate"), ("list", "enumerate")])
def test_a_preview_has_each_jobs_own_kind_of_page(cli, folder, name, kind):
    cli("preview", f"{name}.toml", "--out", "pages")
    assert f'class="question {kind}"' in (folder / "pages" / f"{kind}-1.html").read_text(encoding="utf-8")
