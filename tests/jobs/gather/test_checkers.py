"""Who may check an entry, and who may go on working."""

from orchestrator import Campaign
from orchestrator.campaign.records import Team
from orchestrator.marketplaces.simulated import SimulatedMarketplace
from orchestrator.questions import USUAL_PRICES, Answer, AnswerLog, Situation
from orchestrator.simulation.gather import CARELESS, FABRICATOR, Gatherers
from tests.jobs.gather.world import asked, exported, flat_job, listed, votes

FAMOUS = ["Cat", "Dog", "Horse", "Sheep", "Rabbit"]
ODD = ["Snark", "Jubjub", "Borogove", "Tove", "Rath", "Bandersnatch", "Grue", "Wumpus"]


def fabricators(job, answers):
    return set(job.propose(Situation(AnswerLog(answers), USUAL_PRICES, 1000)).fabricators)


def test_a_sole_author_who_says_no_withdraws_the_entry():
    job = flat_job()
    answers = [listed(job, "a", "Snark", k=5, no_more=True) for _ in range(3)]
    [check] = asked(job, answers, "tuple")
    assert check.authors == ("a",)
    assert [row["confirmed"] for row in exported(job, [*answers, Answer(check, "a", 1, 2)])] == [0]
    assert not exported(job, [*answers, Answer(check, "a", 0, 2)])


def test_it_takes_votes_to_tell_a_fabricator_from_an_expert():
    job = flat_job()
    answers = [listed(job, worker, *FAMOUS, "cat") for worker in "abcdef"] + [listed(job, "odd", *ODD)]
    checks = [job.questions_by_id(AnswerLog(answers))([name]) for name in ODD]
    assert not fabricators(job, answers)
    for vote, found_out in [(1, set()), (0, {"odd"})]:
        assert fabricators(job, answers + [each for check in checks for each in votes(check, vote, 5)]) == found_out


def test_a_probable_fabricator_is_found_out_in_two_rounds_of_checks():
    job = flat_job()
    answers = [listed(job, worker, *FAMOUS, "cat") for worker in "abcde"] + [listed(job, "odd", *ODD[:6])]
    for turn in range(2):
        asks = job.propose(Situation(AnswerLog(answers), USUAL_PRICES, 1000, round=2)).asks
        checks = [ask for ask in asks if ask.question.kind == "tuple"]
        answers += [Answer(ask.question, f"{turn} {n}", 0, 2) for ask in checks for n in range(ask.answers)]
    assert fabricators(job, answers) == {"odd"}


def test_in_a_dry_run_no_author_checks_and_no_fabricator_goes_on(tmp_path, monkeypatch):
    monkeypatch.setattr(Gatherers, "error_rates", lambda _, worker: FABRICATOR if worker[-1] in "05" else CARELESS)
    (tmp_path / "c.toml").write_text(
        'name = "c"\nbudget = "80"\nmax_rounds = 12\nsimulation.accuracy = 1\ngather.entity = "town"'
    )
    campaign = Campaign(tmp_path / "c.toml")
    campaign.run()
    answers = campaign.log().answers
    checks = [answer for answer in answers if answer.question.kind == "tuple"]
    assert checks and all(each.question.authors and each.worker not in each.question.authors for each in checks)
    caught = [worker for worker in campaign.workers() if "inventing" in worker.flags]
    assert caught and all(worker.worker[-1] in "05" and worker.standing == "barred" for worker in caught)
    assert not {each.worker for each in answers if each.round == answers[-1].round} & {each.worker for each in caught}


def test_the_only_member_of_a_team_is_sold_lists_and_none_of_their_own_checks(tmp_path, monkeypatch):
    monkeypatch.setattr(SimulatedMarketplace, "team", lambda _: Team(frozenset({"ann"}), away=0, shut_out=0, idle=0))
    monkeypatch.setattr(Gatherers, "arrivals", lambda *_: iter(["ann"]))
    monkeypatch.setattr(Gatherers, "drops_out", lambda *_: False)
    (tmp_path / "c.toml").write_text(
        'name = "c"\nbudget = "8"\nmax_rounds = 4\nworkers.max_share = 1\ngather.entity = "town"'
    )
    campaign = Campaign(tmp_path / "c.toml")
    campaign.run()
    log = campaign.log()
    assert {answer.question.kind for answer in log.answers} == {"enumerate"} and log.answers[-1].round > 2
