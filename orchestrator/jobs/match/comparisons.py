"""The candidate pairs and their features: found from scratch, or carried over from an earlier edition."""

import numpy as np

from orchestrator.arrays import Floats, Ints, ranks
from orchestrator.digests import short_digest
from orchestrator.engines.crowdgame.matching.candidates import indirect_pairs
from orchestrator.engines.crowdgame.matching.features import Comparer, Comparisons
from orchestrator.engines.crowdgame.matching.records import Records, pair_codes
from orchestrator.engines.crowdgame.matching.starting import starting_odds, starting_weights
from orchestrator.errors import InputError
from orchestrator.jobs.cache import Prepared

MOST_DRIFT = 0.2  # of the records may come or go before all are compared again, since words' weights shift


def comparisons_in(prepared: Prepared) -> Comparisons:
    return Comparisons(*(prepared[name] for name in Comparisons.__annotations__))


def compared(records: Records, given: Ints) -> Prepared:
    """The nearest neighbours, and then the pairs that their likely matches bring in, with the starting odds."""
    comparer = Comparer(records, given)
    if not len(comparer.candidates):
        raise InputError(
            "There are no candidate pairs: no two records have any text in common. Check that `compare` "
            "names the columns that tell records apart, or list the candidates yourself in `pairs`."
        )
    pairs = comparer.compare(comparer.candidates)
    weights = starting_weights(pairs)
    further = indirect_pairs(pairs.left, pairs.right, starting_odds(pairs, weights), records.size, records.lefts)
    return _prepared(comparer, _joined(pairs, comparer, further), weights, digests(records), 0)


def extended(records: Records, given: Ints, earlier: Prepared) -> Prepared | None:
    """Only new records look for neighbours, and only new pairs are compared. None if too much has changed for that."""
    now, size = digests(records), records.size
    place, old = places(earlier["digests"], now), comparisons_in(earlier)
    fresh = np.setdiff1d(np.arange(size), place)
    drift = int(earlier["drift"]) + len(fresh) + int((place < 0).sum())
    if drift > MOST_DRIFT * size:
        return None
    left, right = np.sort([place[old.left], place[old.right]], axis=0)
    kept = left >= 0
    codes = pair_codes(left, right, size)[kept]
    comparer = Comparer(records, np.append(given, codes), earlier, places(now, earlier["digests"]))
    if not (kept.any() and np.array_equal(comparer.state["layout"], earlier["layout"])):
        return None
    pairs = Comparisons(left[kept], right[kept], old.features[kept], old.rarity[kept], old.partial[kept])
    pairs, weights = _joined(pairs, comparer, np.setdiff1d(comparer.candidates, codes)), earlier["weights"]
    further = indirect_pairs(pairs.left, pairs.right, starting_odds(pairs, weights), size, records.lefts)
    further = further[np.isin(np.divmod(further, size), fresh).any(axis=0)]
    return _prepared(comparer, _joined(pairs, comparer, further), weights, now, drift)


def digests(records: Records) -> Ints:
    """A number for each record's cells and table. Copies get different ones, in their order."""
    rows = enumerate(zip(*records.fields, strict=True))
    cells = np.array([int(short_digest(row), 16) // 4 + (at < records.lefts) * 2**61 for at, row in rows], np.int64)
    return cells + ranks(np.unique(cells, return_inverse=True)[1], -np.arange(len(cells), dtype=float))


def places(old: Ints, new: Ints) -> Ints:
    """Where each of the old numbers is among the new, or -1."""
    order = np.argsort(new)
    found = order[np.searchsorted(new, old, sorter=order).clip(max=len(new) - 1)]
    return np.where(new[found] == old, found, -1)


def _joined(pairs: Comparisons, comparer: Comparer, codes: Ints) -> Comparisons:
    """With these pairs too, all in order."""
    parts = [vars(pairs), *([vars(comparer.compare(codes))] if len(codes) else [])]
    joined = {name: np.concatenate([part[name] for part in parts]) for name in vars(pairs)}
    order = np.lexsort((joined["right"], joined["left"]))
    return Comparisons(**{name: part[order] for name, part in joined.items()})


def _prepared(comparer: Comparer, pairs: Comparisons, weights: Floats, digests: Ints, drift: int) -> Prepared:
    rest = {"words": comparer.corpus.keywords(), "weights": weights, "digests": digests, "drift": drift}
    return vars(pairs) | comparer.state | rest
