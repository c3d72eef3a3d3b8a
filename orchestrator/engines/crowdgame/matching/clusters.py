"""Transitivity: records joined into clusters, where an answer about one pair speaks for all between two clusters."""

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from orchestrator.arrays import Floats, Ints
from orchestrator.engines.crowdgame.matching.records import pair_codes

STRANGERS = 4.0  # log-odds taken from a join in which hardly any of the pairs was alike enough to be a candidate
LARGE = 12  # records; nobody is expected to be a candidate with more of a cluster than these
BEST_LINK = 0.3  # how much a join is judged by its best pair, against its average pair


def components(left: Ints, right: Ints, records: int) -> Ints:
    """A cluster number for each record, given the pairs that match."""
    links = coo_array((np.ones(len(left), bool), (left, right)), shape=(records, records))
    return np.asarray(connected_components(links, directed=False)[1], np.int64)


def agglomerate(left: Ints, right: Ints, odds: Floats, evidence: Floats) -> Floats:
    """Each pair's log-odds once clusters are formed: those of the join that unites it, or would.

    Similarities between two clusters repeat one another, so they are averaged; answers are independent, so
    their evidence adds up. In each pass, clusters that are each other's best offer join, if it is above 0.
    """
    records = int(right.max(initial=0)) + 1
    result, sizes = np.zeros(len(left)), np.ones(records)
    pairs, first, second = np.arange(len(left)), left, right
    disputed = np.bincount(np.append(left, right), np.tile(evidence < 0, 2), records) > 0
    while len(pairs):
        codes, join = np.unique(pair_codes(first, second, records), return_inverse=True)
        one, other = np.divmod(codes, records)
        count, best = np.bincount(join), np.full(len(codes), -np.inf)
        np.maximum.at(best, join, odds[pairs])
        offer = (1 - BEST_LINK) * np.bincount(join, odds[pairs]) / count + BEST_LINK * best
        fewer, more = np.minimum(sizes[one], sizes[other]), np.maximum(sizes[one], sizes[other])
        coverage = count / (fewer * np.minimum(more, LARGE))
        offer += np.bincount(join, evidence[pairs]) - STRANGERS * (1 - np.minimum(coverage, 1))
        result[pairs] = offer[join]
        place, favourite = _preferences(one, other, offer, records)
        taken = (place >= 0) & (favourite[one] == place) & (favourite[other] == place)
        cluster = np.arange(records)
        cluster[other[taken]] = one[taken]
        # A large cluster takes in all its undisputed single records at once, or it would need a pass for each.
        single = (sizes == 1) & ~disputed
        for guest, host in ((one, other), (other, one)):
            joining = (place >= 0) & (favourite[guest] == place) & single[guest] & (sizes[host] >= LARGE) & ~taken
            cluster[guest[joining]] = cluster[host[joining]]
        sizes = np.bincount(cluster, sizes, records).astype(float)
        wanted = np.bincount(cluster, favourite >= 0, records) > 0
        first, second = cluster[first], cluster[second]
        united = pairs[(first == second) & (offer[join] <= 0)]
        result[united] = offer[offer > 0].min(initial=1)
        open_still = (first != second) & (wanted[first] | wanted[second])
        pairs, first, second = pairs[open_still], first[open_still], second[open_still]
    return result


def _preferences(one: Ints, other: Ints, offer: Floats, records: int) -> tuple[Ints, Ints]:
    """Each join's place from the worst offer up, and the place of each cluster's best; -1 for none above 0.

    Ties are broken by the bits that two numbers share, which pairs off a crowd of identical records at once.
    """
    good = np.flatnonzero(offer > 0)
    place = np.full(len(offer), -1)
    place[good[np.lexsort((-(one[good] ^ other[good]), offer[good].round(3)))]] = np.arange(len(good))
    favourite = np.full(records, -1)
    for end in (one, other):
        np.maximum.at(favourite, end[good], place[good])
    return place, favourite


def transitive(left: Ints, right: Ints, labels: Ints, records: int) -> Ints:
    """The labels, with those added that follow: a = b = c gives a = c, and a = b != c gives a != c."""
    cluster = components(left[labels == 1], right[labels == 1], records)
    codes = pair_codes(cluster[left], cluster[right], records)
    follows = np.where(cluster[left] == cluster[right], 1, np.where(np.isin(codes, codes[labels == 0]), 0, -1))
    return np.where(labels >= 0, labels, follows)
