from dataclasses import replace
from importlib import import_module

import pandas
import pytest

import orchestrator
from orchestrator.inputs.frames import as_file
from orchestrator.inputs.tables import read_table
from orchestrator.sheets import Sheet
from tests.jobs.label.corpus import QUESTION, coaching


@pytest.fixture(params=["pandas", "polars"])
def library(request):
    return import_module(request.param)


def read(frame, id_column=None):
    with as_file(frame, id_column) as path:
        table = read_table(path)
    assert not path.exists()
    return [table.columns, *table.rows]


def test_cells_survive_the_way_in_and_out(library):
    cells = {"n": [1.0, float("nan")], "x": [0.1, 2.0], "code": ["007", "1.10"], "text": ["=1;\n東京", None]}
    header, *rows = read(library.DataFrame(cells))
    assert rows == [["1", "0.1", "007", "=1;\n東京"], ["", "2.0", "1.10", ""]]
    back = Sheet(header, rows).frame(library.__name__)
    assert [back[name][0] for name in header] == [1, 0.1, "007", "=1;\n東京"]
    assert str(back["n"].dtype) == "Int64"


def test_an_index_is_kept_where_it_names_the_rows():
    frame = pandas.DataFrame({"sku": ["a", "b"], "name": ["x", "y"]})
    assert read(frame.set_index("sku")) == read(frame.set_index("sku", drop=False)) == read(frame)
    assert read(frame[1:], "id") == [["id", "sku", "name"], ["1", "b", "y"]]


def test_aggregate_takes_a_frame_and_names_it_in_errors(library):
    votes = {"task": [1, 1, 2, 2], "worker": list("abab"), "label": [1, 1, 0, None]}
    labels = orchestrator.aggregate(library.DataFrame(votes), method="majority").labels.frame(library.__name__)
    assert (list(labels["task"]), list(labels["label"])) == ([1, 2], [1, 0])
    with pytest.raises(orchestrator.InputError, match=r"^The frame has no worker 'c'"):
        orchestrator.aggregate(library.DataFrame(votes), without=["c"])
    with pytest.raises(orchestrator.InputError, match="A dict is no table"):
        orchestrator.aggregate(votes)
    with pytest.raises(orchestrator.InputError, match='Choose "weighted" or "majority"'):
        orchestrator.aggregate(library.DataFrame(votes), method="Majority")


def test_a_campaign_from_a_frame_gives_frames(library, tmp_path):
    _, texts, subjects, objects = map(list, zip(*coaching(30)[0], strict=True))
    frame = library.DataFrame({"text": texts, "subject": subjects, "object": objects, "label": ["mine"] * 30})
    (tmp_path / "data.csv").write_text("somebody's")
    for _ in range(2):
        campaign = orchestrator.init(frame, out=tmp_path / "c.toml", question=QUESTION, budget="1.50", force=True)
    assert sorted(path.name for path in tmp_path.glob("*.csv")) == ["data-new.csv", "data.csv"]
    status = campaign.run()
    frames = campaign.frames(library.__name__)
    labels, predicted = frames["labels"], campaign.predict(frame[:3])
    assert (list(labels["id"]), list(labels["text"]), set(labels["input_label"])) == ([*range(30)], texts, {"mine"})
    assert len(frames["answers"]) == status.answers
    assert isinstance(predicted, library.DataFrame)
    assert list(predicted["label"]) == list(labels["label"][:3])
    assert "&lt;i&gt;: finished" in replace(status, name="<i>")._repr_html_()
