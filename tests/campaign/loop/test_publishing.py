"""What the marketplace is told about a HIT."""

from dataclasses import replace

from testbed import toy


def test_a_published_hit_is_titled_by_what_it_holds(world, monkeypatch):
    """A HIT takes six questions, and the first nine are rules."""
    check = toy.question
    monkeypatch.setattr(toy, "question", lambda n: replace(check(n), kind="rule") if int(n) < 9 else check(n))
    w = world(numbers=18, toy={"batch": 18})
    w.tick()
    hits = w.hits()
    titles = ["Judge some general rules", "Odd or even, and judge some rules", "Odd or even"]
    assert [hit["Title"] for hit in hits] == [hit["Description"] for hit in hits] == titles
