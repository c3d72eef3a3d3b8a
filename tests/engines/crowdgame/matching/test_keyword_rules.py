from itertools import product

import numpy as np
import pytest

from orchestrator.engines.crowdgame.matching.keyword_rules import Keywords, parse
from orchestrator.engines.crowdgame.matching.records import Records

BRANDS, COLOURS, KINDS = ("sony", "canon", "bosch"), ("black", "white", "red"), ("camera", "phone", "drill")
NAMES = [f"new {brand} brand {kind} unit in {colour} finish" for brand, kind, colour in product(BRANDS, KINDS, COLOURS)]
KEYWORDS = Keywords(Records([NAMES], len(NAMES)))
LEFT, RIGHT = np.triu_indices(len(NAMES), 1)


def test_words_of_one_kind_are_paired():
    expected = {parse(f"{a} vs {b}") for kind in (BRANDS, COLOURS, KINDS) for a in kind for b in kind if a != b}
    assert set(KEYWORDS.discover(LEFT, RIGHT)[:9]) == expected


def test_coverage_agrees_with_the_definition():
    rules = KEYWORDS.rules(LEFT, RIGHT, own=["black vs sony", "absent vs sony"])
    assert rules.text[:2] == ["black vs sony", "absent vs sony"]
    for at, text in enumerate(rules.text):
        keywords = set(text.split(" vs "))
        has = [keywords & set(name.split()) for name in NAMES]
        pairs = zip(LEFT, RIGHT, strict=True)
        expected = [n for n, (a, b) in enumerate(pairs) if len(has[a]) == len(has[b]) == 1 and has[a] != has[b]]
        assert rules.covered(at).tolist() == expected


@pytest.mark.parametrize("text", ["sony vs toshiba", "(Sony, Toshiba)", "TOSHIBA vs. Sony", "sony / toshiba"])
def test_a_rule_is_read_however_it_is_written(text):
    assert parse(text) == "sony vs toshiba"


@pytest.mark.parametrize("text", ["sony", "sony vs sony", "a vs b vs c", "sony vaio vs apple", "? vs !"])
def test_anything_else_is_refused(text):
    with pytest.raises(ValueError, match="two different keywords"):
        parse(text)


@pytest.mark.parametrize("cells", [["", ""], ["a", "b"], ["a", "a"]])
def test_tables_with_nothing_to_learn_from_have_no_rules(cells):
    assert len(Keywords(Records([cells], 2)).rules(np.array([0]), np.array([1]))) == 0


@pytest.mark.parametrize("little", [("in", "this"), ("de", "la")])
def test_function_words_make_no_rule(little):
    """English ones are known. Those of other languages give themselves away by coming together."""
    fillers = [*little] + [" ".join(little)] * 2 * (little[0] == "de")
    names = [f"new {brand} brand {filler} unit {kind}" for brand, filler, kind in product(BRANDS, fillers, KINDS)]
    found = Keywords(Records([names], len(names))).discover(*np.triu_indices(len(names), 1))
    assert "canon vs sony" in found
    assert " vs ".join(little) not in found


@pytest.mark.parametrize("price", ["${}.{}", "{}.{}", "{},{} €", "{}.{} USD", "now only £{}.{}!"])
def test_prices_make_no_rule_though_other_numbers_do(price):
    rows = list(product(BRANDS, (12, 18), (49, 79), ("00", "99")))
    names = [f"new {brand} brand {volts} volt drill" for brand, volts, _, _ in rows]
    prices = [price.format(*row[2:]) for row in rows]
    found = Keywords(Records([names, prices], len(rows))).discover(*np.triu_indices(len(rows), 1))
    assert [rule for rule in found if any(map(str.isdigit, rule))] == ["12 vs 18"]
