import pytest
from openpyxl import Workbook

import orchestrator
from orchestrator import InputError, OrchestratorError

SHOPS = ("data/products/shop_a.csv", "data/products/shop_b.csv")


@pytest.mark.parametrize(
    ("files", "options", "job"),
    [
        (SHOPS, {}, "match"),
        (["data/businesses/directory.csv"], {}, "match"),
        (["data/acquisitions/sentences.csv"], {}, "label"),
        (["data/landmarks/domain.csv"], {"entity": "landmark"}, "gather"),
        (["data/food_banks/have.csv"], {"entity": 'food "bank"'}, "gather"),
        ([], {"entity": "bird"}, "gather"),
    ],
)
def test_each_kind_of_file_gets_a_campaign_that_passes_check(folder, files, options, job):
    campaign = orchestrator.init(*files, out="new/my study.toml", **options)
    assert campaign.settings.job_kind == job
    assert campaign.check().problems == []


def test_a_domains_hierarchies_are_found(folder):
    settings = orchestrator.init("data/landmarks/domain.csv", entity="landmark").settings.job
    assert sorted(map(list, settings.attributes.values())) == [["kind"], ["province", "district"]]


def test_spreadsheets_as_people_keep_them(folder):
    """One has a title, semicolons and its own name for the id. The other is Excel, with no ids at all."""
    rows = ["Our members;;", "", "Member No;Organisation;E-mail", "007;Café Nord;a@nord.example"]
    rows += ["008;Acme Tools;b@acme.example", "009;Blue Fern;c@fern.example"]
    (folder / "ours.csv").write_text("\n".join(rows), encoding="cp1252")
    book = Workbook()
    for row in [["organisation", "town"], ["Cafe Nord", "Ely"], ["ACME tools ltd", "Rye"]]:
        book.active.append(row)
    book.save(folder / "theirs.xlsx")

    with pytest.raises(InputError, match="--encoding"):
        orchestrator.init("ours.csv", "theirs.xlsx")
    campaign = orchestrator.init("ours.csv", "theirs.xlsx", encoding="cp1252")
    job = campaign.settings.job
    assert (job.id, job.right.name, job.right_id) == ("Member No", "theirs-with-ids.csv", "id")
    assert [name.lower() for name in job.show] == ["organisation", "town"]
    assert campaign.check().problems == []


@pytest.mark.parametrize("column", ["Post code", "part"])
def test_a_column_that_tells_of_a_match_is_not_used_up_as_the_id(folder, column):
    first, second = ("8001", "8002") if column == "Post code" else ("KT-200", "KT-300")
    for name in ("a.csv", "b.csv"):
        (folder / name).write_text(f"{column},name,contact\n{first},Acme,a@x.example\n{second},Fern,f@x.example\n")
    job = orchestrator.init("a.csv", "b.csv").settings.job
    assert (job.id, job.show) == ("id", [column, "name"])


def test_a_row_of_group_headings_is_passed_over(folder):
    (folder / "a.csv").write_text("Who,,Where\nid,name,town\n1,Acme,Ely\n2,Fern,Rye\n")
    assert orchestrator.init("a.csv").settings.job.show == ["name", "town"]


def test_a_text_column_need_not_be_called_text(folder):
    (folder / "r.csv").write_text("ref,stars,Review body\nr1,5,It came on time and it works very well\n")
    campaign = orchestrator.init("r.csv")
    assert campaign.settings.job_kind == "label"
    assert "your own question" in " ".join(campaign.check().warnings)


def test_a_repeated_id_names_its_line_and_nothing_is_written(folder):
    (folder / "bad.csv").write_text("ID,name\n1,a\n2,b\n1,c\n")
    with pytest.raises(InputError, match=r"bad\.csv, line 4"):
        orchestrator.init("bad.csv")
    assert not (folder / "campaign.toml").exists()


def test_nothing_of_the_users_is_overwritten(folder):
    with pytest.raises(OrchestratorError, match="--force"):
        orchestrator.init(*SHOPS, out="match.toml")
    with pytest.raises(InputError, match="one of the files"):
        orchestrator.init(*SHOPS, out=SHOPS[0], force=True)


@pytest.mark.parametrize("arguments", [(), (*SHOPS, SHOPS[0]), ("--job", "gather"), (*SHOPS, "--budget", "lots")])
def test_a_request_that_makes_no_campaign_is_explained(cli, folder, arguments):
    assert cli("init", *arguments, fails=True).splitlines()[-1].startswith("Error: ")
    assert not (folder / "campaign.toml").exists()
