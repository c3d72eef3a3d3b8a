from itertools import product

import numpy as np
import pytest

from orchestrator.engines.crowdgather.domain import Domain, Hierarchy
from orchestrator.engines.crowdgather.queries import PAPER_SHAPES, Mention, Query, QuerySpace, Shape
from orchestrator.questions import USUAL_PRICES
from tests.jobs.gather.world import PLACES

PLACE = Hierarchy(["country", "region"], PLACES)
DOMAIN = Domain([PLACE, Hierarchy(["kind"], [("port",), ("spa",)]), Hierarchy(["size"], [("big",), ("small",)])])
NODES = list(product(*(range(len(tree)) for tree in DOMAIN.hierarchies)))


def test_membership_agrees_with_the_paths():
    members = DOMAIN.members(DOMAIN.array(NODES[::3]), DOMAIN.array(NODES)).toarray()
    expected = [[DOMAIN.conditions(a).items() <= DOMAIN.conditions(b).items() for b in NODES] for a in NODES[::3]]
    assert np.array_equal(members, expected)


def test_a_child_goes_one_level_down_in_one_attribute():
    names = {DOMAIN.name(child) for child in DOMAIN.children(DOMAIN.locate({"country": "USA", "kind": "spa"}))}
    assert names == {"USA > Illinois, spa", "USA > Missouri, spa", "USA, spa, big", "USA, spa, small"}


def test_order_case_and_repeats_in_the_file_change_nothing():
    again = Hierarchy(["country", "region"], [*reversed(PLACES), *PLACES, ("france", "01")])
    assert again.paths == PLACE.paths


@pytest.mark.parametrize(
    ("cells", "path"),
    [
        ({"country": " FRANCE", "region": "1"}, ("France", "01")),
        ({"region": "missouri"}, ("USA", "Missouri")),
        ({"region": "01"}, ()),
        ({"country": "Frnace", "region": "02"}, ("France", "02")),
        ({"country": "Spain", "region": "Illinois"}, ("Spain",)),
        ({"country": "USA", "region": "no idea"}, ("USA",)),
    ],
)
def test_typed_cells_find_their_value(cells, path):
    assert PLACE.paths[PLACE.locate(cells)] == path


def test_values_that_differ_only_in_punctuation_stay_apart():
    sizes = Hierarchy(["size"], [("1-2",), ("12",), ("-",)])
    assert [sizes.paths[sizes.locate({"size": text})] for text in ("1-2", "12", "-", "")] == [
        ("1-2",),
        ("12",),
        ("-",),
        (),
    ]


@pytest.mark.parametrize("cells", [{"region": "Illinois"}, {"country": "Spain", "region": "01"}])
def test_cells_outside_the_conditions_find_none(cells):
    assert PLACE.locate(cells, PLACE.paths.index(("France",))) is None


def test_the_papers_prices_count_attributes_at_any_depth_and_round_up():
    query_space = QuerySpace(DOMAIN, paper_prices=True)

    def reward(k, excluded, **cells):
        exclude = tuple(Mention(str(number), DOMAIN.root) for number in range(excluded))
        return query_space.question(Query(DOMAIN.locate(cells), k, exclude), "1").reward

    assert query_space.shapes == PAPER_SHAPES
    assert [reward(20, 0), reward(5, 2), reward(20, 10)] == [100, 125, 600]
    assert reward(20, 0, country="USA") == reward(20, 0, region="Illinois") == 134
    assert reward(10, 0, country="USA", kind="spa", size="big") == 150


def test_fields_make_a_query_dearer_and_shorter():
    plain, detailed = QuerySpace(Domain()), QuerySpace(Domain(), fields=["address", "url"])
    assert detailed.cost((), Shape(5, 0), USUAL_PRICES) > 2 * plain.cost((), Shape(5, 0), USUAL_PRICES)
    assert (max(plain.shapes).k, max(detailed.shapes).k) == (20, 10)
