import json

import pytest

from orchestrator import Campaign
from orchestrator.errors import InputError
from orchestrator.inputs.tables import read_table
from orchestrator.simulation.recorded_lists import recorded
from tests.jobs.gather.world import flat_job, listed, node, town_job, write


def names(crowd, worker, question):
    return [row["name"] for row in crowd.reply(worker, question).value["entities"]]


def test_a_list_is_read_in_its_order_past_what_is_excluded(tmp_path):
    job, typed = flat_job(), ["dog", "cats", "Dog", "lion", "tiger", "puma"]
    crowd = recorded(job, write(tmp_path / "lists.csv", ["worker", "name"], [("ann", name) for name in typed]), 0)
    assert names(crowd, "ann", listed(job, "", k=3, exclude=["Cat"]).question) == ["dog", "lion", "tiger"]
    dry = crowd.reply("ann", listed(job, "", k=20, exclude=typed).question)
    assert dry.value == {"entities": [], "no_more": False}


def test_a_workers_lists_stay_apart(tmp_path):
    job, rows = flat_job(), [("ann", 1, "dog"), ("ann", 2, "cat"), ("ann", 1, "wolf")]
    crowd = recorded(job, write(tmp_path / "lists.csv", ["worker", "list", "name"], rows), 0)
    given = {tuple(names(crowd, "ann", listed(job, "", k=5).question)) for _ in range(30)}
    assert given == {("dog", "wolf"), ("cat",)}


def test_a_query_goes_to_those_who_were_recorded_on_its_subject(tmp_path):
    job = town_job(tmp_path)
    rows = [("ann", "Chicago", "USA", "Illinois"), ("bo", "Peoria", "USA", "Illinois"), ("bo", "Vitoria", "Spain", "")]
    crowd = recorded(job, write(tmp_path / "lists.csv", ["worker", "name", "country", "region"], rows), 0)
    question = listed(job, "", k=5, under=node(job, country="Spain")).question
    assert [names(crowd, worker, question) for worker in crowd.arrivals([question])] == [["Vitoria"], []]


@pytest.mark.parametrize(
    ("header", "rows", "message"),
    [
        (["worker", "label"], [("a", "1")], "name"),
        (["worker", "name"], [], "rows"),
        (["worker", "name"], [("", "x")], "worker"),
    ],
)
def test_a_bad_recording_is_refused(tmp_path, header, rows, message):
    with pytest.raises(InputError, match=message):
        recorded(flat_job(), write(tmp_path / "lists.csv", header, rows), 0)


def test_a_campaign_replays_lists_and_leads_with_a_lower_bound(tmp_path):
    rows = [(f"w{at}", f"Bird {number}") for at in range(9) for number in [*range(8), *range(10 * at, 10 * at + 9)]]
    write(tmp_path / "lists.csv", ["worker", "name"], rows)
    (tmp_path / "c.toml").write_text(
        'name = "birds"\nbudget = "4.00"\nmax_rounds = 3\n'
        'gather = { entity = "bird" }\nsimulation = { recorded = "lists.csv" }'
    )
    campaign = Campaign(tmp_path / "c.toml")
    campaign.run()
    campaign.export(tmp_path / "out")
    assert set() < set(read_table(tmp_path / "out" / "entities.csv").column("name")) <= {name for _, name in rows}
    status = campaign.status()
    low = status.estimates["remaining"].low
    assert json.loads(json.dumps(status.to_json(), allow_nan=False))["estimates"]["remaining"]["high"] is None
    assert f"remaining at least {low:,} (no upper bound" in str(status)
    assert read_table(tmp_path / "out" / "remaining.csv").column("high") == [""]
