from zipfile import ZipFile

import numpy as np
import pytest
from openpyxl import Workbook

from orchestrator import Campaign, aggregate, init
from orchestrator.errors import InputError
from orchestrator.inputs.tables import read_table
from orchestrator.machines.files import read_opinions
from tests.jobs.label import corpus

TABLE = "id,name,price\n1,Total Wine,2\n2,b,3\n"
ROWS = [["1", "Total Wine", "2"], ["2", "b", "3"]]
OBJECTS = '[{"id": 1, "name": "Total Wine", "price": 2}, {"id": 2, "name": "b", "price": 3}]'


def saved(path, text):
    path.write_text(text, encoding="utf-8")
    return path


def workbook(path, *rows):
    book = Workbook()
    for row in rows:
        book.active.append(row)
    book.save(path)
    return path


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.csv", f"{TABLE}TOTAL (2 items),,5\n"),
        ("a.csv", f"{TABLE}Total: 2,,\n"),
        ("a.csv", f"{TABLE}Total,2 records,5\n"),
        ("a.csv", f"{TABLE}Total général,,5\n"),
        ("a.csv", f"{TABLE}Total,,5\nAverage,,2.5\n"),
        ("a.csv", "id,name,price\n1,Total Wine,2\nSubtotal,,2\n2,b,3\nSubtotal,,3\nGesamtergebnis,,5\n"),
        ("a.csv", f"~~~\n{TABLE}~~~\nLet me know if you need more\n"),
        ("a.json", f"```json\n{OBJECTS}\n```\n"),
        ("a.json", f'{{"count": 2, "data": {OBJECTS}}}'),
        ("a.json", '{"id": {"0": 1, "1": 2}, "name": {"0": "Total Wine", "1": "b"}, "price": {"0": 2, "1": 3}}'),
        ("a.json", '{"id": [1, 2], "name": ["Total Wine", "b"], "price": [2, 3]}'),
    ],
)
def test_what_surrounds_a_table_is_no_part_of_it(tmp_path, name, text):
    assert read_table(saved(tmp_path / name, text), required=["id"]).rows == ROWS


@pytest.mark.parametrize("last", ["Total 90,", "average,", "Total Recall (1990),"])
def test_names_that_resemble_a_total_are_data(tmp_path, last):
    assert len(read_table(saved(tmp_path / "a.csv", f"name,note\ngood,x\npoor,y\n{last}\n"))) == 3


def test_an_opendocument_sheets_padded_numbers_and_formulas(tmp_path):
    def cell(text, attributes='office:value-type="string"'):
        return f"<table:table-cell {attributes}>{text and f'<text:p>{text}</text:p>'}</table:table-cell>"

    rows = [
        cell("id") + cell("a") + cell("b") + cell("twice"),
        cell("007", 'office:value-type="float" office:value="7"')
        + cell("x", 'office:value-type="string" table:number-columns-repeated="2"')
        + cell("", 'table:formula="of:=[.A2]*2"'),
    ]
    names = (f'xmlns:{each}="urn:oasis:names:tc:opendocument:xmlns:{each}:1.0"' for each in ("office", "table", "text"))
    body = "".join(f"<table:table-row>{row}</table:table-row>" for row in rows)
    with ZipFile(path := tmp_path / "a.ods", "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest/>")
        archive.writestr(
            "content.xml",
            f"<office:document-content {' '.join(names)}><office:body><office:spreadsheet>"
            f'<table:table table:name="s">{body}</table:table></office:spreadsheet></office:body>'
            "</office:document-content>",
        )
    assert read_table(path).rows == [["007", "x", "x", "#UNCALCULATED!"]]
    with pytest.raises(InputError, match="line 2: twice is a formula with no saved value"):
        read_table(path).column("twice")


def test_a_formula_with_no_value_stops_a_campaign_only_if_its_column_is_used(tmp_path):
    rows = [["id", "name", "length"], *([n, f"shop {n}x{n}", f"=LEN(B{n + 2})"] for n in range(6))]
    data = workbook(tmp_path / "data.xlsx", *rows)
    path = saved(tmp_path / "a.toml", 'budget = 1\n[match]\nleft = "data.xlsx"\n')
    with pytest.raises(InputError, match="line 2: length is a formula"):
        Campaign(path).outcome()
    saved(path, f'{path.read_text()}compare = ["name"]\nshow = ["name"]\n')
    assert next(Campaign(path).outcome().sheets["deduplicated.csv"].records())["length"] == "#UNCALCULATED!"
    workbook(data, ["id", "text", "length"], *rows[1:])
    init(data, out=tmp_path / "b.toml", question="Is it open?")
    workbook(data, ["id", "name", "text"], *rows[1:])
    with pytest.raises(InputError, match="line 2: text is a formula"):
        init(data, out=tmp_path / "c.toml", question="Is it open?")


def test_a_workbook_under_another_name_is_told(tmp_path):
    with pytest.raises(InputError, match="is a workbook or an archive"):
        read_table(workbook(tmp_path / "a.csv", ["id"], [1]))


@pytest.mark.parametrize(
    ("text", "cause"), [("budget =\xa01", "no-break space"), ("name = “a”", "quotation mark"), ("```toml", "Markdown")]
)
def test_what_pasting_leaves_in_a_campaign_file_is_named(tmp_path, text, cause):
    with pytest.raises(InputError, match=cause):
        Campaign(saved(tmp_path / "a.toml", text)).status()


def test_a_machines_labels_are_spelled_as_freely_as_any_and_na_is_none(tmp_path):
    codebook = saved(tmp_path / "codebook.csv", "label\nCafé\nOwner's\nNA\n")
    job = corpus.load(tmp_path, corpus.coaching(8)[0], codebook=codebook)
    opinions = read_opinions(saved(tmp_path / "m.csv", "id,label\nn0,cafe\u0301\nn1,Owner’s\nn2,NA\nn3,NaN\n"), job)
    assert [each.value for each in opinions.values()] == ["Café", "Owner's", "NA"]


@pytest.mark.parametrize(
    ("wide", "text"),
    [
        ("coders", "item,text,ann,bo,cy\nQ1,hello,1,1.0,1\nQ2,hello,0,0.0,0\n"),
        (
            "items",
            "StartDate,Status,Finished,ResponseId,Q1,Q2\nStart Date,Response Type,Finished,Response ID,Good?,Bad?\n"
            + "".join(f"10:00,IP Address,True,R_{n},1,0\n" for n in range(3))
            + "10:00,Survey Preview,True,R_9,0,1\n",
        ),
    ],
)
def test_only_a_wide_sheets_answers_are_votes(tmp_path, wide, text):
    labels = aggregate(saved(tmp_path / "a.csv", text), wide=wide).labels
    assert labels.columns[4:] == ["votes_0", "votes_1"]
    assert [(row[0], *row[4:]) for row in labels.rows] == [("Q1", 0, 3), ("Q2", 3, 0)]


@pytest.mark.parametrize("form", [np.array, lambda each: str({"choices": each})])
def test_choices_in_an_array_or_an_object_have_no_order(form):
    labels = [form(each) for each in (["a", "b"], ["b", "a"], ["c"])]
    frame = pytest.importorskip("pandas").DataFrame({"task": [1, 1, 2], "worker": [*"xyx"], "label": labels})
    assert len(aggregate(frame).labels.columns) == 6
