"""Simulated workers on the embedded market."""

from itertools import count

import pytest

from orchestrator.hits.cards import TextCard
from orchestrator.hits.pages import Pages
from orchestrator.hits.screening import screening_test
from orchestrator.market.core import NO_FEES
from orchestrator.questions import Question
from orchestrator.simulation.crowd import Crowd, Reply
from orchestrator.simulation.market.browser import Browser, read_layout
from orchestrator.simulation.market.embedded import EmbeddedMarket
from orchestrator.simulation.market.workforce import Workforce
from tests.market.harness import Place, requirement

CARD, PAGES = TextCard("An animal?", '<input name="q9">'), Pages("Animals", "")
QUESTIONS = {f"q{number}": Question("tuple", f"key {number}", 10.25) for number in range(10)}


class Queue(Crowd):
    """They come in a fixed order, and their names say how they behave."""

    def __init__(self, *names):
        self.names = names

    def arrivals(self, questions):
        return iter(self.names)

    def reply(self, worker, question):
        return Reply(int(worker != "wrong"), question.seconds * (1000 if worker == "slow" else 1))

    def drops_out(self, worker, questions):
        return worker == "quitter"


def work(place, *names):
    return Workforce(place.market, Queue(*names), lambda _: QUESTIONS).work()


def post(place, *fields, **more):
    return place.hit(Question=PAGES.xml([(field, CARD) for field in fields]), ExclusionKeys=fields, **more)


def who(place, hit):
    return [each["WorkerId"] for each in place.assignments(hit)]


def test_they_work_side_by_side_in_virtual_time(place):
    start = place.market.now()
    hits = [post(place, f"q{number}", f"q{number + 4}", LifetimeInSeconds=30) for number in range(4)]
    assert work(place, "worker é/1") == 4
    assert (place.answers(hits[0]), who(place, hits[0])) == ([{"q0": "1", "q4": "1"}], ["worker é/1"])
    for (assignment,) in map(place.assignments, hits):
        assert (assignment["SubmitTime"] - assignment["AcceptTime"]).total_seconds() == 20.5
    assert place.market.now() == start + 21


def test_those_who_quit_run_late_or_are_refused_leave_it_to_the_next(place):
    first, repost = post(place, "q0"), post(place, "q0", MaxAssignments=3, LifetimeInSeconds=10**6)
    place.hit()  # somebody else's
    assert work(place, "quitter", "slow", "ann", "bob") == 2
    assert (who(place, first), who(place, repost), place.state(repost)) == (["ann"], ["bob"], ("Assignable", 2, 0, 0))


def test_they_take_the_test_that_a_hit_needs(place):
    test, key = screening_test("", [("q8", CARD, 1)])
    kind = place.qualification(Test=test, AnswerKey=key, TestDurationInSeconds=60, RetryDelayInSeconds=0)
    hit = post(place, "q0", **requirement(kind, "GreaterThan", 50))
    work(place, "wrong", "ann")
    assert who(place, hit) == ["ann"]


def test_a_run_cut_off_after_any_request_resumes_to_the_same_answers(tmp_path, monkeypatch):
    send, names = Browser.open, ("quitter", "ann", "bob", "cy")

    def outcome(cut):
        def open_until_cut(*arguments):
            page = send(*arguments)
            if next(requests) == cut:
                raise KeyboardInterrupt
            return page

        requests, folder = count(), tmp_path / str(cut)
        monkeypatch.setattr(Browser, "open", open_until_cut)
        with EmbeddedMarket(folder, NO_FEES) as market, Place(market) as place:
            start, hits = market.now(), [post(place, "q0", "q1"), post(place, "q1", MaxAssignments=3)]
            with pytest.raises(KeyboardInterrupt):
                work(place, *names)
                raise KeyboardInterrupt
            made = next(requests)
        with EmbeddedMarket(folder, NO_FEES) as market, Place(market) as place:
            work(place, *names)
            found = [(a["AssignmentId"], a["WorkerId"], a["Answer"]) for hit in hits for a in place.assignments(hit)]
            return made, found, market.now() - start

    made, *unbroken = outcome(None)
    assert len(unbroken[0]) == 3
    assert all(list(outcome(cut)[1:]) == unbroken for cut in range(made))


def test_only_real_controls_are_read_and_posted():
    layout = read_layout(
        """<FORM action='/a?b&amp;c'><!-- <input name=old> --><script>"<input name=fake>"</script>
        <input title="a > b" NAME=plain><input name="off" disabled><input type="hidden" name="h" value="&lt;">"""
    )
    (form,) = layout.forms
    assert (form.action, form.filled({"plain": "1", "fake": "2"})) == ("/a?b&c", {"h": "<", "plain": "1"})
