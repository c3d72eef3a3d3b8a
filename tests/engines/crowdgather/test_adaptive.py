from collections import Counter

import pytest

from orchestrator.engines.crowdgather.queries import Query
from orchestrator.questions import Situation
from orchestrator.simulation.rehearsal import rehearse
from testbed.gather_baselines import NO_FEE, Trial, Unwatched, oracle, root_only
from testbed.gather_domains import Recipe, uniform, zipf
from tests.jobs.gather.world import asked, flat_job, listed

STEEP = Recipe("steep", 3000, [(6, 40), (5,)], zipf(1.8))


def play(recipe, folder, budget=3000, accuracy=1, prices="paper", rounds=10, seed=0, **caps):
    case = recipe.write(folder)
    job = case.job(seed, prices=prices)
    crowd = case.crowd(job, seed, accuracy)
    return job, crowd.world, rehearse(Unwatched(job.engine), crowd, budget, prices=NO_FEE, max_rounds=rounds, **caps)


@pytest.fixture(scope="module")
def steep(tmp_path_factory):
    return play(STEEP, tmp_path_factory.mktemp("steep"))


def test_it_goes_deep_in_a_steep_domain(steep):
    job, world, played = steep
    found = job.outcome(played.log).summary.found
    assert found > 2 * root_only(Trial(world, 3000, 0))
    assert found > 0.85 * oracle(Trial(world, 3000, 0))
    assert played.spent > 2950


def test_it_stays_at_the_root_when_popularity_is_even(tmp_path):
    _, _, played = play(Recipe("even", 5000, [(6, 40)], uniform), tmp_path)
    assert {answer.question.key.partition(":")[2].strip().isdigit() for answer in played.log.answers} == {True}


def test_the_same_answers_give_the_same_plan(steep, tmp_path):
    job, _, played = steep
    situation = Situation(played.log, NO_FEE, 2000, round=11, rounds_left=2)
    assert job.propose(situation) == STEEP.write(tmp_path).job(0).propose(situation)


def test_a_round_allows_for_overlap_and_for_open_queries(steep):
    job, _, played = steep
    first = asked(job, played.log.answers, "enumerate", money=1500, rounds_left=1)
    nodes = [Query.of(question).node for question in first]
    assert max(Counter(nodes).values()) <= 2 < len(nodes)
    second = asked(job, played.log.answers, "enumerate", money=400, rounds_left=1, open=dict.fromkeys(first, 1))
    assert nodes[0] not in [Query.of(question).node for question in second]


def test_it_excludes_the_entities_most_likely_to_come_again():
    job = flat_job()
    common = [f"Common {number}" for number in range(10)]
    answers = [listed(job, f"w{at}", *(f"Rare {at} {n}" for n in range(10)), *common) for at in range(30)]
    exclude = [name for name, _ in Query.of(asked(job, answers, "enumerate")[0]).exclude]
    assert set(exclude[:10]) == set(common) and len(exclude) < 100


def test_it_asks_for_no_more_than_people_give():
    job = flat_job()
    answers = [listed(job, f"w{at}", *(f"Thing {at} {n}" for n in range(5)), k=20) for at in range(12)]
    assert {Query.of(question).k for question in asked(job, answers, "enumerate")} == {5}


def test_a_cap_on_answers_buys_the_longest_lists(tmp_path):
    _, _, played = play(Recipe("even", 5000, [], uniform), tmp_path, max_answers=6, rounds=3)
    assert [Query.of(answer.question).k for answer in played.log.answers] == [20] * 6


def test_a_small_domain_is_exhausted_and_the_rest_of_the_money_kept(tmp_path):
    job, _, played = play(Recipe("tiny", 60, [(4,)], zipf(1.5)), tmp_path, 10_000, prices="time", rounds=25)
    summary = job.outcome(played.log).summary
    assert summary.found == 60 and played.spent < 2500
    assert summary.estimates["remaining"].high <= 5


def test_a_realistic_crowd_gives_a_clean_list(tmp_path):
    """One fabricator more or less moves a run by several points, so three are pooled."""
    good = rows = 0
    for seed in range(3):
        job, world, played = play(STEEP, tmp_path, 6000, accuracy=None, rounds=15, seed=seed)
        entity_set = job.engine.entity_set(played.log)
        good += len(set(map(world.recognise, entity_set.mentions(range(len(entity_set.entities))))) - {None})
        rows += len(entity_set.entities)
    assert good > 0.95 * rows > 1200


@pytest.mark.parametrize(("dry", "goes_on"), [(12, True), (80, False)])
def test_one_round_of_dry_lists_does_not_end_a_campaign(dry, goes_on):
    job = flat_job()
    answers = [listed(job, f"a{at}", *(f"Beast {at} {n}" for n in range(9)), "Cat") for at in range(12)]
    answers += [listed(job, f"b{at}", k=10, exclude=["Cat"]) for at in range(dry)]
    assert bool(asked(job, answers, "enumerate")) == goes_on
