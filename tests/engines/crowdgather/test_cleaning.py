import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from orchestrator.engines.crowdgather.queries import Mention, Query
from orchestrator.engines.crowdgather.resolution.checks import Check, weighted_checks
from orchestrator.engines.crowdgather.spelling import fold
from orchestrator.hits.cards import FactCard, PairCard
from orchestrator.questions import Answer, AnswerLog
from orchestrator.votes.annotations import Annotations
from tests.jobs.gather.world import asked, exported, flat_job, listed, mentions, node, town_job, votes, write


def thrice(job, *rows):
    return [listed(job, worker, *rows) for worker in "abc"]


@pytest.mark.parametrize(
    "names",
    [
        ("São Paulo", "sao  paulo", "SAOPAULO"),
        ("Łódź", "Lodz"),
        ("horse", "Horses"),
        ("fox", "foxes"),
        ("wolf", "wolves"),
        ("butterfly", "butterflies"),
        ("The Hague", "Hague"),
        ("St. Mary's", "st marys"),
    ],
)
def test_one_name_however_it_is_typed(names):
    assert len(set(map(fold, names))) == 1


@pytest.mark.parametrize("names", [("C", "C++", "C#"), ("Marie", "Mary"), ("1-11", "11-1"), ("か", "が"), ("й", "и")])
def test_different_names_stay_different(names):
    assert len(set(map(fold, names))) == len(names)


def test_a_misspelling_joins_its_name_and_is_kept():
    job = flat_job()
    [row] = exported(job, [*thrice(job, "Giraffe"), listed(job, "d", "girafe"), listed(job, "e", "giraffes")])
    assert (row["name"], row["mentions"], row["confirmed"], row["variants"]) == ("Giraffe", 5, 1, "girafe | giraffes")


@pytest.mark.parametrize(
    ("common", "rare"),
    [
        ("Australia", "Austria"),
        ("Iran", "Iraq"),
        ("Nigeria", "Niger"),
        ("Zambia", "Gambia"),
        ("Slovakia", "Slovenia"),
        ("North Carolina", "South Carolina"),
        ("Ward 1", "Ward 12"),
        ("New York", "York"),
    ],
)
@pytest.mark.parametrize("workers", [1, 3, 40])
def test_look_alikes_are_not_merged(common, rare, workers):
    job = flat_job()
    answers = [listed(job, f"w{number}", common) for number in range(workers)]
    assert mentions(job, [*answers, listed(job, "d", rare)]) == {common: workers, rare: 1}


@pytest.mark.parametrize(("vote", "left"), [(1, {"Chimpanzee": 4}), (0, {"Chimpanzee": 3, "Chimp": 1})])
def test_a_doubtful_merge_goes_to_the_crowd(vote, left):
    job = flat_job()
    answers = [*thrice(job, "Chimpanzee"), listed(job, "d", "Chimp")]
    [pair] = [question for question in asked(job, answers, "tuple") if Check.of(question).other]
    assert isinstance(job.card(pair), PairCard)
    assert mentions(job, answers + votes(pair, vote)) == left


def test_aliases_join_and_part_names_and_the_counts_follow(tmp_path):
    rows = [("Puma", "Mountain lion"), ("mountain lion", "Cougar"), ("Girafe", "Girafe"), ("Adam", "Adam")]
    job = flat_job(aliases=write(tmp_path / "aliases.csv", ["typed", "name"], [*rows, ("Adams", "Adams")]))
    answers = [*thrice(job, "Giraffe", "cougars", "Adams"), listed(job, "d", "Girafe", "pumas", "Adam")]
    assert mentions(job, answers) == {"Cougar": 4, "Giraffe": 3, "Girafe": 1, "Adams": 3, "Adam": 1}


def test_repeats_exclusions_and_outsiders_are_no_discoveries(tmp_path):
    job = town_job(tmp_path)
    france = node(job, country="France")
    rows = ["Lyon", "LYON", "paris", {"name": "Chicago", "region": "Illinois"}, "n/a", "Nice", "One too many"]
    first = listed(job, "a", "Paris", under=france)
    second = listed(job, "b", *rows, under=france, k=6, exclude=["Paris"])
    assert mentions(job, [first, second]) == {"Paris": 1, "Lyon": 1, "Nice": 1}


def test_naming_an_entity_twice_does_not_confirm_it():
    job = flat_job()
    assert [row["confirmed"] for row in exported(job, [listed(job, "a", "Okapi"), listed(job, "a", "Okapi")])] == [0]


@pytest.mark.parametrize(("vote", "regions"), [(1, ["Illinois", "Missouri"]), (0, ["Illinois"])])
def test_two_springfields_stay_two_unless_one_is_voted_down(tmp_path, vote, regions):
    job = town_job(tmp_path)
    answers = thrice(job, {"name": "Springfield", "region": "Illinois"})
    answers.append(listed(job, "d", {"name": "Springfield", "region": "Missouri"}))
    assert len(exported(job, answers)) == 2
    [check] = asked(job, answers, "tuple")
    card = job.card(check)
    assert isinstance(card, FactCard) and ("region", "Missouri") in card.rows
    assert [row["region"] for row in exported(job, answers + votes(check, vote))] == regions


def test_a_vague_place_joins_the_one_that_fits(tmp_path):
    job = town_job(tmp_path)
    answers = [listed(job, "a", {"name": "Chicago", "country": "USA"}), listed(job, "b", "Chicago")]
    [row] = exported(job, [*answers, listed(job, "c", {"name": "Chicago", "region": "Illinois"})])
    assert (row["country"], row["region"], row["mentions"]) == ("USA", "Illinois", 3)


def test_votes_on_a_few_entries_expose_the_rest_of_a_workers_inventions():
    job = flat_job()
    honest, invented = [f"Real {n}" for n in range(12)], [f"Fake {n}" for n in range(12)]
    answers = [listed(job, "honest", *honest), listed(job, "liar", *invented, "Fake 0")]
    for name in honest[:4] + invented[:4]:
        answers += votes(Check(Mention(name, ())).question(job.domain, 0.9), int(name in honest))
    rows = exported(job, answers)
    assert {row["name"] for row in rows} == set(honest)
    assert {row["name"] for row in rows if row["confirmed"]} == set(honest[:4])
    assert {row["name"] for row in exported(job, answers, "doubtful.csv")} == set(invented)


def test_nobody_confirms_their_own_entry():
    job = flat_job()
    own = Answer(Check(Mention("Snark", ())).question(job.domain, 0.9), "a", 1, 2)
    assert [row["confirmed"] for row in exported(job, [listed(job, "a", "Snark"), own])] == [0]


@pytest.mark.parametrize("strategy", ["adaptive", "gs-chao"])
def test_no_more_takes_a_second_opinion(strategy):
    job = flat_job(strategy=strategy)
    claims = [listed(job, worker, "Cat", "Dog", k=20, no_more=True) for worker in "abc"]
    assert asked(job, claims[:1], "enumerate")
    assert not asked(job, claims, "enumerate")


def test_a_claim_of_no_more_falls_when_others_name_more():
    job = flat_job()
    answers = [listed(job, "lazy", "Cat", k=20, no_more=True), listed(job, "b", "Dog", "Emu", "Yak", "Gnu")]
    assert not job.engine.entity_set(AnswerLog(answers)).false_claim_probabilities()
    remaining = job.outcome(AnswerLog(answers)).summary.estimates["remaining"]
    assert remaining.value > 4 and remaining.low > 0 and remaining.high is None


def test_known_entities_are_excluded_and_keep_their_details(tmp_path):
    rows = [(f"Pantry {number}", f"{number} High St") for number in range(30)]
    job = flat_job(fields=["address"], known=write(tmp_path / "have.csv", ["name", "address"], rows))
    answers = [listed(job, "a", *({"name": name.lower(), "address": "?"} for name, _ in rows[:9]), "New one")]
    assert job.outcome(AnswerLog(answers)).summary.found == 1
    assert {(row["name"], row["address"]) for row in exported(job, answers) if row["source"] == "known"} == set(rows)
    assert len(Query.of(asked(job, answers, "enumerate")[0]).exclude) >= 25


def test_a_misspelling_of_a_known_entity_is_no_discovery(tmp_path):
    job = town_job(tmp_path, known=write(tmp_path / "have.csv", ["name"], [["Springfield"]]))
    assert mentions(job, [listed(job, "a", {"name": "Springfeild", "region": "Illinois"})]) == {"Springfield": 1}


ROWS = st.lists(st.fixed_dictionaries({"name": st.text(min_size=1), "region": st.sampled_from(["", "01", "?"])}))


@settings(max_examples=25, deadline=None, derandomize=True)
@given(st.lists(st.tuples(st.sampled_from("ab"), ROWS, st.booleans()), max_size=4))
def test_any_typing_gives_a_result_and_a_plan(tmp_path_factory, lists):
    job = town_job(tmp_path_factory.mktemp("towns"))
    answers = [listed(job, worker, *rows, k=5, no_more=no_more) for worker, rows, no_more in lists]
    assert sum(row["mentions"] for row in exported(job, answers)) <= sum(len(rows) for _, rows, _ in lists)
    for question in asked(job, answers, "enumerate") + asked(job, answers, "tuple"):
        assert job.card(question)


def test_a_no_counts_for_less_than_a_yes_before_any_checkers_have_disagreed():
    checks = Annotations(np.arange(12), np.arange(12) % 3, np.arange(12) % 2, 12)
    no, yes = np.diff(weighted_checks(checks, np.tile([0.15, 0.85], (12, 1))).evidence)[:2, 0]
    assert 0 < -no < yes / 2
