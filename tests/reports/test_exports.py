import csv
import io

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from orchestrator.errors import OrchestratorError
from orchestrator.inputs.cells import defuse
from orchestrator.inputs.tables import read_table
from orchestrator.reports.exports import as_csv
from orchestrator.reports.writer import write_file
from orchestrator.sheets import Sheet


def written(path, *cells):
    write_file(path, as_csv(Sheet(["id", "text"], enumerate(cells))))
    with path.open(encoding="utf-8-sig", newline="") as file:
        return [row["text"] for row in csv.DictReader(file)]


def test_formulas_stay_text(tmp_path):
    formulas = ["=cmd|' /C calc'!A0", "+A1", "-2+3", "@SUM(A1)", "\t=1", "＝1"]
    assert written(tmp_path / "out.csv", *formulas) == [f"'{formula}" for formula in formulas]


def test_numbers_and_ordinary_ids_stay_exact(tmp_path):
    cells = [-3, -1e-07, np.float64(-0.25), "-12", "007", "a-b", "'tis"]
    assert written(tmp_path / "out.csv", *cells, None) == [*map(str, cells), ""]


def test_only_a_file_that_needs_a_byte_order_mark_has_one(tmp_path):
    path = tmp_path / "out.csv"
    written(path, "plain")
    assert path.read_bytes().startswith(b"id,")
    written(path, "東京 🙂")
    assert path.read_bytes().startswith(b"\xef\xbb\xbfid,")


@given(st.lists(st.text("=+-@' \t\r\n\",;|1aé🙂").map(str.strip), max_size=5))
def test_our_reader_gets_back_what_was_written(tmp_path_factory, cells):
    path = tmp_path_factory.mktemp("export") / "out.csv"
    written(path, *cells)
    assert read_table(path).column("text") == cells


def test_a_failure_leaves_the_old_file_whole(tmp_path):
    path = tmp_path / "out.csv"
    written(path, "old")
    with pytest.raises(ZeroDivisionError):
        write_file(path, as_csv(Sheet(["share"], ([1 / each] for each in (1, 0)))))
    assert "old" in path.read_text()
    assert list(tmp_path.iterdir()) == [path]


def test_a_private_file_stays_private(tmp_path):
    path = tmp_path / "out.csv"
    path.touch(0o600)
    written(path, "new")
    assert path.stat().st_mode & 0o777 == 0o600


def test_an_unwritable_place_is_explained(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(OrchestratorError, match="Cannot write"):
        written(tmp_path / "file" / "out.csv", "text")


@given(st.text("=+-@＝' \t\r\n\",1a\u3000"), st.booleans())
def test_no_formula_slips_past_the_quick_look(cell, first):
    row = [cell, "x"] if first else ["x", cell]
    text = as_csv(Sheet(["a", "b"], [row])).decode("utf-8-sig")
    assert list(csv.reader(io.StringIO(text, newline="")))[1] == list(map(defuse, row))
