"""A few people on a self-hosted market, which knows who is there."""

from collections import Counter
from contextlib import closing

import pytest

from orchestrator.campaign.workers.roster import set_standing
from orchestrator.errors import InputError
from orchestrator.market.work.projects import PRESENT_SECONDS
from orchestrator.money import Fees
from orchestrator.simulation.market.browser import Browser
from testbed.world import HOUR


@pytest.fixture
def team(world):
    def team(*names, **settings):
        w = world(team=True, **settings)
        for name in names:
            w.market.invite(name)
        return w

    return team


def home(w, name):
    with closing(Browser.connect(w.market.url)) as connection:
        return Browser(connection).open(w.market.invite(name)).html


def votes(w):
    return Counter(answer.question.key for answer in w.campaign.log().answers)


def work_to_the_end(w, *names):
    """No time passes but what the work takes."""
    for _ in range(30):
        if (status := w.tick()).state != "running":
            w.assert_settled()
            return status
        for name in names:
            home(w, name)
            for hit in w.open_ids():
                w.do(name, hit)
    raise AssertionError(f"The campaign has stalled:\n{status}")


def screened(team, *names):
    w = team(*names, toy={"votes": 3, "known": "known.csv"}, workers={"screening_questions": 2, "gold_share": 0})
    (w.folder / "known.csv").write_text("number\n100\n101\n")
    w.tick()
    return w


def take_test(w, name, score):
    """With no score, they start it and walk away."""
    with w.desk() as desk, w.market.core.transaction():
        kind, tests = desk.books.store.get("screening")["id"], w.market.core.qualifications
        tests.request(kind, name)
        if score is not None:
            tests.finish_test(kind, name, ())
            tests.grant(kind, name, score)


@pytest.mark.parametrize("open_link", [False, True])
@pytest.mark.parametrize("names", [["AANN"], ["AANN", "ABOB"]])
def test_three_votes_are_not_ordered_from_fewer_people(team, names, open_link):
    w = team(*names, toy={"votes": 3})
    if open_link:
        with w.market.core.transaction():
            w.market.core.workers.open_link()
    status = work_to_the_end(w, *names)
    assert list(votes(w).values()) == [len(names)] * 24
    assert {hit["MaxAssignments"] for hit in w.hits()} == {len(names)}
    assert f"Only {len(names)} " in status.attention[0]


def test_what_was_ordered_before_anyone_came_is_taken_back_for_free(team):
    w = team(toy={"votes": 3})
    w.tick()
    assert {hit["MaxAssignments"] for hit in w.hits()} == {3}
    work_to_the_end(w, "AANN", "ABOB")
    assert list(votes(w).values()) == [2] * 24


def test_those_who_fail_or_leave_the_screening_are_not_waited_for(team):
    w = screened(team, "AANN", "ABOB", "ACY")
    for name, score in (("AANN", 100), ("ABOB", 50), ("ACY", None)):
        take_test(w, name, score)
    w.market.advance(HOUR)
    status = work_to_the_end(w, "AANN")
    assert list(votes(w).values()) == [1] * 24
    assert "1 away; 1 barred or failed the screening test" in status.attention[0]


def test_the_owner_hears_at_once_when_everyone_has_failed(team):
    w = screened(team, "AANN")
    take_test(w, "AANN", 0)
    assert "Nobody can take" in w.tick().attention[0]
    assert "Nothing more for you" in home(w, "AANN")
    w.market.invite("ABOB")
    assert "Nobody can take" not in str(w.tick().attention)


def test_what_was_given_up_comes_back_with_a_newcomer(team):
    w = team("AANN", toy={"votes": 2})
    w.tick()
    assert all(w.do("AANN", hit) for hit in w.open_ids())
    assert w.tick().attention and len(w.campaign.log().unanswerable) == 12
    w.market.invite("ABOB")
    assert not work_to_the_end(w, "AANN", "ABOB").attention
    assert list(votes(w).values()) == [2] * 24


def test_after_the_end_it_comes_back_on_resume(team):
    w = team("AANN", toy={"votes": 2})
    work_to_the_end(w, "AANN")
    w.market.invite("ABOB")
    w.campaign.resume()
    work_to_the_end(w, "ABOB")
    assert list(votes(w).values()) == [2] * 24


def test_work_waits_for_the_whole_team_while_nobody_is_there(team):
    w = team("AANN", "ABOB", "ACY", toy={"votes": 3})
    w.market.advance(PRESENT_SECONDS + 1)
    w.tick()
    assert {hit["MaxAssignments"] for hit in w.hits()} == {3}


def test_a_short_round_is_shared_out(team):
    w = team("AANN", "ABOB", toy={"batch": 4})
    while w.tick().state == "running":
        first, second = w.open_ids()
        assert w.do("AANN", first) and w.do("ABOB", second)
    assert Counter(answer.worker for answer in w.campaign.log().answers) == {"AANN": 12, "ABOB": 12}


def test_a_quick_worker_does_not_wait_for_a_slow_one(team):
    w = team("AANN", "ABOB")
    w.tick()
    first, second = w.open_ids()
    slow = w.accept("ABOB", second)
    w.do("AANN", first)
    assert w.tick().rounds == 2 and w.do("AANN", w.open_ids()[0])
    assert slow.submit()
    work_to_the_end(w, "AANN", "ABOB")
    assert list(votes(w).values()) == [1] * 24


@pytest.mark.parametrize("remedy", ["raise it", "invite"])
def test_a_share_too_small_for_the_team_is_kept_and_the_owner_is_told(team, remedy):
    w = team("AANN", "ABOB", workers={"max_share": 0.25})
    with pytest.raises(AssertionError, match=r"has reached workers\.max_share"):
        work_to_the_end(w, "AANN", "ABOB")
    assert not w.open_ids() and w.tick().rounds == 2 and "is paused" in home(w, "AANN")
    assert Counter(answer.worker for answer in w.campaign.log().answers) == {"AANN": 6, "ABOB": 6}
    newcomers = ["ACY", "ADI"] if remedy == "invite" else []
    for name in newcomers:
        w.market.invite(name)
    if not newcomers:
        w.amend(workers={"max_share": 0.5})
    assert not work_to_the_end(w, "AANN", "ABOB", *newcomers).attention
    assert list(votes(w).values()) == [1] * 24


@pytest.mark.parametrize(("numbers", "batch"), [(18, 18), (23, 7), (31, 13)])
def test_shares_that_just_add_up_finish_whatever_the_size_of_the_hits(team, numbers, batch):
    w = team("AANN", "ABOB", numbers=numbers, toy={"batch": batch}, workers={"max_share": 0.5})
    assert not work_to_the_end(w, "AANN", "ABOB").attention
    given = Counter(answer.worker for answer in w.campaign.log().answers)
    assert given.total() == numbers and max(given.values()) < numbers / 2 + 6


def test_workers_are_told_what_to_expect(team):
    w = team("AANN", "ABOB", max_rounds=2)
    w.tick()
    assert all(w.do("AANN", hit) for hit in w.open_ids())
    assert "More is coming" in home(w, "AANN")
    w.campaign.pause()
    w.tick()
    assert "is paused" in home(w, "AANN")
    w.campaign.resume()
    w.tick()
    first, last = w.open_ids()
    w.do("AANN", first)
    slow = w.accept("ABOB", last)
    w.tick()
    assert "Nothing more for you" in home(w, "AANN")
    slow.submit()
    w.tick()
    assert "is finished" in home(w, "AANN")


def test_a_blocked_worker_is_not_told_to_wait_and_a_stop_ends_it_for_all(team):
    w = team("AANN", "ABOB")
    w.tick()
    w.do("AANN", w.open_ids()[0])
    w.tick()
    with w.desk() as desk:
        set_standing(desk, ["AANN"], "blocked")
    w.tick()
    assert "closed these HITs to you" in home(w, "AANN") and "Nothing more for you" in home(w, "AANN")
    w.campaign.stop()
    assert "is finished" in home(w, "ABOB")


@pytest.mark.parametrize("people", range(4))
def test_check_counts_the_people_for_the_papers_votes(team, people):
    found = team(*[f"AWORKER{n}" for n in range(people)], toy={"strategy": "paper"}).campaign.check()
    told = [any("vote of 3" in note for note in notes) for notes in (found.warnings, found.problems)]
    assert told == [people == 0, people in (1, 2)]


def test_colleagues_work_unpaid_up_to_the_cap_on_answers(team):
    w = team("AANN", budget="0", max_answers=18, pay={"hourly": "0"})
    w.market.core.accounts.fees = Fees.flat(0)
    found = w.campaign.check()
    assert found.ok and "low wage" not in str(found)
    w.tick()
    assert "Unpaid" in home(w, "AANN")
    status = work_to_the_end(w, "AANN")
    assert (status.ending, status.answers, status.spent) == ("max_answers", 18, 0)
    assert "Wage" not in str(status)


@pytest.mark.parametrize(
    ("settings", "advice"), [({}, "Set max_answers"), ({"max_answers": 9, "marketplace": {"kind": "mturk"}}, "invite")]
)
def test_unpaid_work_needs_a_cap_and_people_who_were_invited(team, settings, advice):
    with pytest.raises(InputError, match=advice):
        team(pay={"hourly": "0"}, **settings).tick()


@pytest.mark.parametrize("self_named", [False, True])
def test_an_expert_is_known_by_the_name_that_the_owner_gave(team, self_named):
    w = team("AANN", toy={"votes": 1}, workers={"experts": ["ann  lee"]})
    with w.market.core.transaction():
        ann = w.market.core.workers.named("AANN", self_named=False)
        w.market.core.store.update("workers", ann, name="Ann Lee", self_named=self_named)
    w.tick()
    w.do("AANN", w.open_ids()[0])
    w.tick()
    log = w.campaign.log()
    assert (bool(log.final), bool(log.answers)) == (not self_named, self_named)
