from pathlib import Path

import pytest
from openpyxl import Workbook

from tests.review.conftest import IDS, TRUTH, cli, filled, labels, read, write

EVERYTHING = f"review c.toml --out s.csv --count {len(IDS)}"


def as_excel_saves(name):
    if name.isdigit():
        return f"{int(name):.5E}" if len(name) > 11 else str(int(name))
    return {"1-2": "02-Jan", "MARCH1": "01-Mar"}.get(name, name)


def test_a_sheet_goes_out_and_comes_back_and_blanks_stay_to_do(campaign):
    cli("review c.toml --out s.csv --count 30")
    rows = read("s.csv")
    assert (len(rows), list(rows[0])) == (30, ["id", "question", "text", "label", "ref"])
    write("s.csv", filled("s.csv")[:20] + rows[20:])
    assert "not write" in cli("review c.toml --out s.csv --count 5", fails=True)
    assert len(campaign.log().sample) == 30  # the sheet that could not be written drew nothing
    assert "Took in 20" in cli("review c.toml --from s.csv")
    assert labels(campaign) == {row["id"]: TRUTH[row["id"]] for row in rows[:20]}
    cli("review c.toml --out s.csv")
    assert read("s.csv") == rows[20:]
    assert Path("s.earlier-1.csv").exists()


def test_excels_own_encoding_matters_only_in_ids_and_labels(campaign):
    cli("review c.toml --out s.csv --count 5")
    write("s.csv", [{**row, "text": "café"} for row in filled("s.csv")])
    saved = Path("s.csv").read_text(encoding="utf-8")
    Path("s.csv").write_text(saved + "né,,,1,\n", encoding="cp1252")
    assert "line 7: this is not utf-8" in cli("review c.toml --from s.csv", fails=True)
    Path("s.csv").write_text(saved, encoding="cp1252")
    assert "Took in 5" in cli("review c.toml --from s.csv")


def test_doubtful_items_are_final_and_are_no_part_of_the_sample(campaign):
    cli("review c.toml --out s.csv --count 10 --doubtful")
    write("s.csv", filled("s.csv"))
    cli("review c.toml --from s.csv")
    review = campaign.status().review
    assert (review.labels, review.checked) == (10, 0)


@pytest.mark.parametrize("saved", ["s.csv", "s.xlsx"])
def test_a_sheet_that_excel_sorted_and_saved_is_read_correctly(campaign, saved):
    cli(EVERYTHING)
    rows = [{**row, "id": as_excel_saves(row["id"]), "label": ("No", " yes")[row["label"]]} for row in filled("s.csv")]
    rows.sort(key=lambda row: row["text"])
    write("s.csv", [{**row, "id": row["id"].replace(".", ",")} for row in rows], delimiter=";")
    book = Workbook()
    book.active.append(list(rows[0]))
    for row in rows:
        book.active.append([float(cell) if cell[0].isdigit() and "-" not in cell else cell for cell in row.values()])
    book.save("s.xlsx")
    cli(f"review c.toml --from {saved}")
    assert labels(campaign) == TRUTH


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"label": "maybe"}, "Write 1 or 0"),
        ({"id": "nobody"}, "now says 'nobody'"),
        ({"id": "nobody", "ref": ""}, "'nobody' is no id"),
        ({"ref": "ref0123456789ab"}, "another campaign"),
        ({"id": "7", "ref": ""}, "Excel's spelling of '007'"),
        ({"id": "1.23457E+18", "ref": ""}, "Excel's spelling"),
    ],
)
def test_one_wrong_row_refuses_the_whole_sheet(campaign, change, message):
    cli(EVERYTHING)
    rows = filled("s.csv")
    rows[5] |= change
    write("s.csv", rows)
    said = cli("review c.toml --from s.csv", fails=True)
    assert "line 7: " in said
    assert message in said
    assert labels(campaign) == {}


def test_any_row_can_be_corrected_by_its_id_alone(campaign):
    write("own.csv", [{"id": "post1", "label": "yes"}, {"id": "post1", "label": "no"}])
    assert "line 3: line 2 gives" in cli("review c.toml --from own.csv", fails=True)
    for label in (1, 0):
        write("own.csv", [{"id": "post1", "label": label}])
        cli("review c.toml --from own.csv")
        assert labels(campaign) == {"post1": label}
