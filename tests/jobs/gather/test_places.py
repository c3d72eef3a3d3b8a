"""Every kind of question is found again in a domain that has been renumbered."""

import pytest

from orchestrator.engines.crowdgather.domain import Domain, Hierarchy
from orchestrator.engines.crowdgather.glances import glance
from orchestrator.engines.crowdgather.queries import Mention, Query, QuerySpace
from orchestrator.engines.crowdgather.resolution.checks import Check
from orchestrator.jobs.gather.places import Places

ASK = {
    "list": lambda domain, node: QuerySpace(domain).question(Query(node, 5, (Mention("Ashford", node),)), "1"),
    "check": lambda domain, node: Check(Mention("Ashford", node)).question(domain, 0.5),
    "glance": lambda domain, node: glance(domain, [node], "1"),
}


@pytest.mark.parametrize("kind", ASK)
def test_a_question_follows_its_place_and_goes_with_it(kind):
    old, more, less = (Domain([Hierarchy(["area"], zip(names, strict=True))]) for names in ("NS", "ENS", "EN"))
    was, now = (ASK[kind](domain, domain.locate({"area": "S"})) for domain in (old, more))
    named = Places(old).named_in(was)
    assert Places(more).renumbered(was, named).detail == now.detail != was.detail
    assert Places(less).renumbered(was, named) is None
