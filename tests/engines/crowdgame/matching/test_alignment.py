import numpy as np
import pytest

from orchestrator.engines.crowdgame.matching.alignment import align
from orchestrator.engines.crowdgame.matching.records import amounts


def films_and_people(seed, size=120):
    """Even rows are people and odd ones films. All the years come from one range."""
    rng = np.random.default_rng(seed)
    names = ["".join(rng.choice(list("abcdefghij "), 14)) for _ in range(size)]

    def years(parity):
        return [str(rng.integers(1950, 2000)) if at % 2 == parity else "" for at in range(size)]

    def dates(column):
        return [year and f"{year}-{rng.integers(1, 13):02}-{rng.integers(1, 29):02}" for year in column]

    left = {"primaryName": names, "birthYear": years(0), "deathYear": years(0), "startYear": years(1)}
    return left, {"label": names, "releaseDate": dates(left["startYear"]), "birthDate": dates(left["birthYear"])}


@pytest.mark.parametrize("seed", range(3))
def test_years_are_paired_with_the_dates_that_they_agree_with(seed):
    left, right = films_and_people(seed)
    expected = {"primaryName": "label", "birthYear": "birthDate", "deathYear": None}
    assert dict(align(left, right)) == expected | {"startYear": "releaseDate"}
    del left["startYear"]
    assert dict(align(left, right)) == expected | {None: "releaseDate"}


def test_the_user_has_the_last_word():
    paired = dict(align(*films_and_people(0), {"deathYear": "birthDate", "startYear": None}))
    assert (paired["deathYear"], paired["startYear"]) == ("birthDate", None)


def test_a_price_in_its_spellings():
    cells = ["1672.6", "1.6726E+03", "1,6726e3", "1 672,60 €", "１６７２．６", "n/a"]
    assert amounts(cells)[:-1].tolist() == [1672.6] * 5


@pytest.mark.parametrize("count", [3, 6, 14])
def test_any_number_of_columns_are_paired_by_what_they_hold(count):
    rng = np.random.default_rng(count)
    columns = [["".join(rng.choice(list("abcdefghijklmnop"), 8)) for _ in range(40)] for _ in range(count)]
    left = {f"c{at}": column for at, column in enumerate(columns)}
    right = {f"spalte{at}": columns[at][::-1] for at in range(count - 1)}
    right["anders"] = ["".join(rng.choice(list("qrstuvwxyz"), 8)) for _ in range(40)]
    paired = {f"c{at}": f"spalte{at}" for at in range(count - 1)}
    assert dict(align(left, right)) == paired | {f"c{count - 1}": None, None: "anders"}
