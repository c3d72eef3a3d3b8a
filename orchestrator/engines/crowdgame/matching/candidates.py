"""Candidate pairs: each record's nearest neighbours, found without comparing all pairs.

A record looks up its rarest words and character n-grams in an inverted index, until it has read its share of
postings. The records met most often are then ranked by their exact cosine. Work for each record is bounded,
so time grows in step with the tables; small tables get a share so large that the search is exhaustive.
"""

from itertools import pairwise

import numpy as np
from scipy.sparse import csr_array
from scipy.special import expit

from orchestrator.arrays import Floats, Ints, ranks
from orchestrator.engines.crowdgame.matching.corpus import Corpus, spelled
from orchestrator.engines.crowdgame.matching.records import pair_codes
from orchestrator.learning.tfidf import products

MAX_RECORDS = 500_000  # in all, when we look for the candidates
MAX_PAIRS = 5_000_000

# Each of these is a total, shared among the records, between a least and a most for each.
POSTINGS = 200_000_000, 6_000, 100_000
SHORTLIST = 600_000, 25, 250
NEIGHBOURS = 200_000, 5, 12
ALIKE = 0.5  # clusters can be large, so in one table records this similar don't count among the neighbours
MOST_COPIES = 12  # of identical rows, only so many can be found. The rest find those, and so join them
LIKELY, LINKS = -2.0, 4  # a chain follows each record's best few pairs, down to these log-odds
BATCH = 10_000_000  # postings read at once


def nearest_pairs(corpus: Corpus, lefts: int, fresh: Ints) -> tuple[Ints, Floats]:
    """The code of each candidate, some more than once; and for each record, how many of the others are close to it.

    Only the `fresh` records look for neighbours.
    """
    vectors = spelled(corpus.whole, corpus.spelling("trigrams"))
    size = corpus.size
    postings, shortlist, neighbours = (
        int(np.clip(total // size, least, most)) for total, least, most in (POSTINGS, SHORTLIST, NEIGHBOURS)
    )
    keys = spelled(corpus.whole, corpus.spelling("keys"))
    everyone = np.arange(size)
    one_table = lefts == size
    sides = (everyone, everyone) if one_table else (everyone[:lefts], everyone[lefts:])
    shortlist = shortlist if one_table else min(shortlist, 5 * neighbours)
    found, close = [everyone[:0]], np.zeros(size)
    for asking, asked in [sides] if one_table else [sides, sides[::-1]]:
        if not len(asking := np.intersect1d(asking, fresh)):
            continue
        copies = corpus.copies[asked]
        shown = asked[ranks(copies, np.zeros(len(asked))) < MOST_COPIES]
        stands_for = np.maximum(1, np.bincount(copies) / MOST_COPIES)
        rows, columns = _look_up(keys[asking], keys[shown], postings, shortlist)
        apart = asking[rows] != shown[columns]
        first, second = asking[rows[apart]], shown[columns[apart]]
        cosine = products(vectors, vectors, first, second)
        alike = np.bincount(first, one_table & (cosine >= ALIKE))
        close += np.bincount(first, (cosine >= ALIKE) * stands_for[corpus.copies[second]], size)
        rank, many = ranks(first, cosine), alike[first]
        spread = (rank < 2 * neighbours) | (rank >= many) | (rank % (1 + many // (2 * neighbours)) == 0)
        keep = (rank < neighbours + many) & spread  # of a large cluster, the nearest and an even sample of the rest
        found.append(pair_codes(first, second, size)[keep])
    return np.concatenate(found), close


def indirect_pairs(left: Ints, right: Ints, odds: Floats, size: int, lefts: int) -> Ints:
    """The codes of further candidates: the pairs that a chain of likely matches connects."""
    ends, others, both = np.append(left, right), np.append(right, left), np.tile(odds, 2)
    kept = (both > LIKELY) & (ranks(ends, both) < LINKS)
    step = csr_array((expit(both[kept]), (ends[kept], others[kept])), shape=(size, size))
    reached = (step @ step if lefts == size else step @ step @ step).tocoo()
    order = np.argsort(-reached.data, kind="stable")
    one, other = (np.asarray(end[order], np.int64) for end in (reached.row, reached.col))
    codes = pair_codes(one, other, size)[one != other]
    return np.unique(codes[~np.isin(codes, pair_codes(left, right, size))][: len(left) // 4])


def lead(record: Ints, score: Floats) -> Floats:
    """How far each pair is ahead of its record's best other candidate."""
    rank = ranks(record, score)
    top = np.full((2, record.max() + 1), score.min())
    top[rank[rank < 2], record[rank < 2]] = score[rank < 2]
    return np.asarray(score - top[(rank == 0).astype(int), record])


def _look_up(queries: csr_array, targets: csr_array, postings: int, shortlist: int) -> tuple[Ints, Ints]:
    index = targets.T.tocsr()
    rows, columns = [], []
    for start in range(0, queries.shape[0], step := max(1, BATCH // postings)):
        scores = _rarest(queries[start : start + step], np.diff(index.indptr), postings) @ index
        for row, (begin, end) in enumerate(pairwise(scores.indptr), start):
            met = scores.indices[begin:end]
            if len(met) > shortlist:
                met = met[np.argpartition(scores.data[begin:end], -shortlist)[-shortlist:]]
            rows.append(np.full(len(met), row))
            columns.append(met.astype(np.int64))
    return np.concatenate(rows), np.concatenate(columns)


def _rarest(queries: csr_array, lengths: Ints, postings: int) -> csr_array:
    """Each query cut down to the terms that weigh most for each posting, and always at least one."""
    row = np.repeat(np.arange(queries.shape[0]), np.diff(queries.indptr))
    cost = lengths[queries.indices].astype(np.int64)
    order = np.lexsort((cost / np.maximum(queries.data, 1e-9) ** 2, row))
    before = np.append(0, np.cumsum(cost[order]))
    kept = order[before[:-1] - before[queries.indptr[row]] < postings]
    return csr_array((queries.data[kept], (row[kept].astype(np.int32), queries.indices[kept])), shape=queries.shape)
