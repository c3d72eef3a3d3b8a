import pytest
from pydantic import ValidationError

from orchestrator import Campaign
from orchestrator.engines.crowdgather.queries import Mention, Query
from orchestrator.errors import InputError
from orchestrator.hits.cards import Blank, FactCard, ListCard
from orchestrator.hits.pages import Pages
from orchestrator.inputs.tables import read_table
from orchestrator.jobs.gather.settings import GatherSettings
from orchestrator.mturk_formats import MAX_BYTES
from orchestrator.questions import AnswerLog, Situation
from orchestrator.simulation.gather import crowd
from orchestrator.simulation.settings import SimulationSettings
from testbed.gather_baselines import NO_FEE
from tests.jobs.gather.world import PLACES, flat_job, node, town_job, write

TOWNS = [(f"Town {number}", *PLACES[number % len(PLACES)], 1 / (number + 1)) for number in range(90)]


def truth(folder):
    return write(folder / "truth.csv", ["name", "country", "region", "fame"], TOWNS)


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"attributes": {"a": ["x"]}}, "needs a domain"),
        ({"domain": "d.csv"}, "needs attributes"),
        ({"fields": ["Name"]}, "its own column"),
        ({"domain": "d.csv", "attributes": {"a": ["x"]}, "fields": ["X"]}, "named twice"),
    ],
)
def test_settings_that_make_no_sense_are_refused(keys, message):
    with pytest.raises(ValidationError, match=message):
        GatherSettings(entity="town", **keys)


@pytest.mark.parametrize(
    ("rows", "message"),
    [([("a", "b"), ("A", "c")], "line 3: 'A' is already an alias"), ([("a", "b"), ("b", "a")], "circle")],
)
def test_contradictory_aliases_are_refused(tmp_path, rows, message):
    with pytest.raises(InputError, match=message):
        flat_job(aliases=write(tmp_path / "aliases.csv", ["typed", "name"], rows))


def test_a_list_card_offers_only_the_values_under_its_node(tmp_path):
    job = town_job(tmp_path, fields=["url"])
    usa = node(job, country="USA")
    card = job.card(job.engine.query_space.question(Query(usa, 5, (Mention("Chicago", usa),)), "1"))
    blanks = [Blank("region", ["Illinois", "Missouri"], place=True, closed=True), Blank("url")]
    assert card == ListCard("town", 5, [("country", "USA")], ["Chicago"], blanks)


def test_a_domain_with_merged_cells_is_refused(tmp_path):
    domain = write(tmp_path / "domain.csv", ["country", "region"], [("USA", "Ohio"), ("", "Iowa")])
    with pytest.raises(InputError, match="line 3: country is blank"):
        flat_job(domain=domain, attributes={"place": ["country", "region"]})


def test_the_largest_card_fits_in_a_hit(tmp_path):
    paths = [(f"Country {number % 200}", f"Region & {number}") for number in range(900)]
    domain = write(tmp_path / "domain.csv", ["country", "region"], paths)
    job = flat_job(domain=domain, attributes={"place": ["country", "region"]})
    exclude = tuple(Mention(f"{number}{'<語' * 248}", (0,)) for number in range(200))
    card = job.card(job.engine.query_space.question(Query((0,), 20, exclude), "1"))
    assert len(card.exclude) == 200
    assert len(Pages("Title", "", {}).xml([("f" * 12, card)]).encode()) < MAX_BYTES


@pytest.mark.parametrize("strategy", ["adaptive", "gs-newr"])
def test_with_no_money_it_still_names_its_best_query(tmp_path, strategy):
    assert town_job(tmp_path, strategy=strategy).propose(Situation(AnswerLog(), NO_FEE, 0)).asks


def test_a_flawless_worker_keeps_to_the_query(tmp_path):
    job = town_job(tmp_path)
    workers = crowd(job, SimulationSettings(truth=truth(tmp_path), popularity="fame", accuracy=1), 0)
    spain = node(job, country="Spain")
    question = job.engine.query_space.question(Query(spain, 20, (Mention("Town 4", spain),)), "1")
    reply = workers.reply("w", question)
    assert reply == workers.reply("w", question) and reply.value["no_more"]
    assert {row["name"] for row in reply.value["entities"]} == {f"Town {number}" for number in range(10, 90, 6)}


def test_a_realistic_crowd_slips_in_a_drawn_world():
    job = flat_job()
    workers = crowd(job, SimulationSettings(), 0)
    replies = [workers.reply(f"w{at}", job.engine.query_space.question(Query((), 20), "1")).value for at in range(80)]
    typed = [Mention(row["name"], ()) for reply in replies for row in reply["entities"]]
    invented = sum(workers.world.recognise(mention) is None for mention in typed)
    assert 0 < invented < sum(not workers.world.named(mention) for mention in typed) < len(typed) / 4
    assert any(reply["no_more"] for reply in replies)


def test_a_campaign_gathers_a_whole_small_domain(tmp_path):
    truth(tmp_path)
    (tmp_path / "towns.toml").write_text("""
name = "towns"
budget = "40.00"
max_rounds = 8
simulation = { truth = "truth.csv", popularity = "fame", accuracy = 1 }
gather = { entity = "town", domain = "truth.csv", attributes = { place = ["country", "region"] } }
""")
    campaign = Campaign(tmp_path / "towns.toml")
    campaign.run()
    campaign.export(tmp_path / "out")
    assert {tuple(row[:3]) for row in read_table(tmp_path / "out" / "entities.csv").rows} == {t[:3] for t in TOWNS}
    assert read_table(tmp_path / "out" / "remaining.csv").column("value") == ["all", "France", "Monaco", "Spain", "USA"]


def test_a_hit_is_titled_by_what_it_holds():
    pages = Pages(GatherSettings(entity="town").hit_title, "")
    check, names = ("a", FactCard("Real?", [])), ("b", ListCard("town", 2))
    for items, work in [([check], "Check"), ([names], "Name"), ([names, check], "Name and check")]:
        assert f">{work} some examples: town</h1>" in pages.html(items)
