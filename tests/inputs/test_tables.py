import json
from datetime import datetime

import pytest
from openpyxl import Workbook

from orchestrator.errors import InputError
from orchestrator.inputs import formats, tables
from orchestrator.inputs.tables import read_table

CLEAN = 'id,name,size\n007,"Café, 東京 🙂",1\n8,שלום,\n9,b,3\n'
ROWS = [["007", "Café, 東京 🙂", "1"], ["8", "שלום", ""], ["9", "b", "3"]]
SEMICOLONS = "id;name;size\n007;Café, 東京 🙂;1\n8;שלום;\n9;b;3\n"


@pytest.fixture
def read(tmp_path):
    def saved(content, name="table.csv", **options):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_table(path, **options)

    return saved


UNTIDY = {
    "clean": CLEAN,
    "byte-order mark": "\ufeff" + CLEAN,
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "semicolons": SEMICOLONS,
    "tabs": SEMICOLONS.replace(";", "\t"),
    "bars": SEMICOLONS.replace(";", "|"),
    "Excel's hint": "sep=;\n" + SEMICOLONS,
    "title": "Shops\n" + CLEAN,
    "padded title": "Shops,,\n,,\n" + CLEAN,
    "title with a comma": "Shops, 2026\n\n" + CLEAN,
    "title over semicolons": "Shops, by size, 2026\n" + SEMICOLONS,
    "capitals": CLEAN.replace("id,name,size", "ID, Name ,SIZE"),
    "blank rows": CLEAN.replace("\n", "\n\n,,\n"),
    "short row": CLEAN.replace("שלום,", "שלום"),
    "trailing separators": CLEAN.replace("\n", ",,\n"),
    "row numbers": ',id,name,size\n0,007,"Café, 東京 🙂",1\n1,8,שלום,\n2,9,b,3\n',
    "joined files": CLEAN.replace("9,b", "id,name,size\n9,b"),
    "code fence": f"```csv\n{CLEAN}```\nAnything else?\n",
    "rows after a fence": "```\n" + CLEAN.replace("9,b", "```\n9,b"),
    "total and source": CLEAN + "Total,,4\nSource: a survey\n",
    "units": CLEAN.replace("size\n", "size\n,,(kg)\n"),
    "Qualtrics": CLEAN.replace(
        "size\n", "size\nID,Your name?,Size?\n" + ",".join(['"{""ImportId"":""Q""}"'] * 3) + "\n"
    ),
    "no-break spaces": CLEAN.replace(" ", "\xa0"),
}


@pytest.mark.parametrize("required", [(), ("id", "name")])
@pytest.mark.parametrize("text", UNTIDY.values(), ids=UNTIDY)
def test_a_file_as_people_save_it_reads_as_the_clean_one(read, text, required):
    table = read(text, required=required)
    assert table.rows == ROWS
    assert table.ids("id") == ["007", "8", "9"]


def test_names_match_across_case_and_spacing(read):
    assert read("Left ID,right-id\n1,2\n", required=["left_id"]).column("right_id") == ["2"]


def test_a_single_column_may_hold_commas(read):
    assert read("name\nWashington, D.C.\nParis, Texas\n", required=["name"]).rows == [
        ["Washington, D.C."],
        ["Paris, Texas"],
    ]


def test_a_stray_quote_in_tab_separated_text_is_text(read):
    assert read('id\ttext\n1\t"Hi," she said\n2\t"open\n').column("text") == ['"Hi," she said', '"open']


def test_a_huge_cell(read):
    assert len(read(f"id,text\n1,{'x' * 2_000_000}\n").rows[0][1]) == 2_000_000


def test_json_lines_keep_the_spelling_of_numbers(read):
    records = ['{"id": 12345678901234567890, "price": 1.50}', "", json.dumps({"ID": "b", "tags": ["x", None]})]
    table = read("\n".join(records), "table.jsonl")
    assert table.columns == ["id", "price", "tags"]
    assert table.rows == [["12345678901234567890", "1.50", ""], ["b", "", "x, "]]
    assert list(table.lines) == [1, 3]


def test_half_an_emoji_in_json_becomes_storable_text(read):
    assert read('{"text": "cut \\ud83d"}', "table.jsonl").rows == [["cut ?"]]


def test_a_workbook_is_read_as_it_is_shown(tmp_path):
    book = Workbook()
    book.active.append(["About", "this file"])
    sheet = book.create_sheet()
    for row in (["Shops"], [], ["id", "opened", "size"], [7, datetime(2026, 3, 1), 2.0], ["b", None, 0.1 + 0.2]):
        sheet.append(row)
    sheet["A4"].number_format = "000"
    book.save(tmp_path / "table.xlsx")
    table = read_table(tmp_path / "table.xlsx", required=["id"])
    assert table.rows == [["007", "2026-03-01", "2"], ["b", "", "0.3"]]
    assert list(table.lines) == [4, 5]


@pytest.mark.parametrize(
    "text", ["name,staff\nBP,7\nEni,3\nTotal,9\n", "id,name\n1,BP\n2,Eni\n3,Total\n", "label\nnone\nsome\ntotal\n"]
)
def test_a_record_called_total_is_kept(read, text):
    assert len(read(text)) == 3


def test_a_workbooks_line_breaks_errors_and_formulas(tmp_path):
    book, path = Workbook(), tmp_path / "table.xlsx"
    for row in (["id", "text", "size"], [1, "a_x000D_\nb", 2], [2, "#N/A", 3], ["Total", None, "=SUM(C2:C3)"]):
        book.active.append(row)
    book.save(path)
    assert read_table(path).column("text") == ["a\r\nb", "#N/A"]
    book.active["C3"] = "=1+2"
    book.save(path)
    assert read_table(path).column("id") == ["1", "2"]
    with pytest.raises(InputError, match="line 3: size is a formula with no saved value"):
        read_table(path).column("size")
    book.active["XFD1000000"] = "far"
    book.save(path)
    with pytest.raises(InputError, match="spans over"):
        read_table(path)


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_a_wrong_encoding_names_the_setting_that_fixes_it(read, encoding):
    content = "id,name\n1,Café\n".encode(encoding)
    with pytest.raises(InputError, match=rf'line \d: this is not utf-8.*encoding = .*"{encoding}"'):
        read(content)
    assert read(content, encoding=encoding).rows == [["1", "Café"]]


def test_our_exports_come_back_whatever_the_campaigns_encoding(read):
    assert read("id,name\n1,Café\n".encode("utf-8-sig"), encoding="cp1252").rows == [["1", "Café"]]


@pytest.mark.parametrize(
    ("name", "text", "complaint"),
    [
        ("t.csv", 'id,name\n1,"two\nlines"\n2,b\n1,c\n', "t.csv, line 5: id '1' repeats line 2"),
        ("t.csv", "id,name\n1,a\n\n,b\n", "t.csv, line 4: id is blank"),
        ("t.csv", "Title\nid,name,Name\n1,a,b\n", "t.csv, line 2: the column 'Name' is there twice"),
        ("t.csv", "id,name\n1,a\n2,b,c\n3,d\n", "line 3: there are 3 cells under a header of 2"),
        ("t.csv", 'id,name\n1,"open\n2,b\n', "line 2: a cell opens with a quote"),
        ("t.csv", "1,2\n3,4\n", "line 1: the header holds only numbers"),
        ("t.csv", "ids,name\n1,a\n", "no column 'id'; it has ids, name. Did you mean 'ids'"),
        ("t.csv", "\n\n", "is empty"),
        ("t.jsonl", '{"id": 1}\n[2]\n', "line 2: each line must be one whole JSON object"),
        ("t.jsonl", '{"id": ' + "[" * 100_000, "line 1: each line must be"),
        ("t.xlsx", "id\n1\n", "cannot be read as an Excel workbook"),
        ("t.numbers", "id\n1\n", "Save it as .xlsx"),
        ("t.json", '[\n{"id": 1},\n{"id": 1}\n]', "line 3: id '1' repeats line 2"),
        ("t.json", '[{"id": 1},', "or the file one array"),
        ("t.csv", "id\na\nb\nTotal\n", "line 4: this last row may be a total"),
    ],
    ids=range(15),
)
def test_a_fault_is_named_with_its_place(read, name, text, complaint):
    with pytest.raises(InputError, match=complaint):
        read(text, name).ids("id")


def test_a_missing_file(tmp_path):
    with pytest.raises(InputError, match="No such file"):
        read_table(tmp_path / "none.csv")


@pytest.mark.parametrize(("module", "limit"), [(formats, "MAX_BYTES"), (tables, "MAX_CELLS")])
def test_past_a_limit_a_file_is_refused(read, monkeypatch, module, limit):
    monkeypatch.setattr(module, limit, 8)
    with pytest.raises(InputError, match="over 8 "):
        read(CLEAN)


def test_yes_and_no_in_their_spellings(read):
    assert read("label\nYes\nFALSE\n1.0\n-1\nn\n").flags("label") == [1, 0, 1, 0, 0]
    with pytest.raises(InputError, match="line 3: label is 'maybe'"):
        read("label\n1\nmaybe\n").flags("label")


@pytest.mark.parametrize("cells", [("1234.5", "2e3"), ("1,234.5", "2,000"), ("1.234,5", "2.000"), ("1 234,5", "2000")])
def test_numbers_in_their_spellings(read, cells):
    table = read("id;size\n1;{}\n2;{}\n3;\n4;n/a\n".format(*cells))
    assert table.numbers("size") == [1234.5, 2000, None, None]


def test_text_among_numbers_is_refused(read):
    with pytest.raises(InputError, match="line 3: size is 'about 5'"):
        read("id,size\n1,2.5\n2,about 5\n").numbers("size")
