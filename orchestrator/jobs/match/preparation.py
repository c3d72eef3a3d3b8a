"""From the user's files to candidate pairs and their model."""

from pathlib import Path

import numpy as np

from orchestrator.arrays import Ints
from orchestrator.engines.crowdgame.matching.candidates import MAX_PAIRS, MAX_RECORDS, indirect_pairs
from orchestrator.engines.crowdgame.matching.features import Comparer, Comparisons
from orchestrator.engines.crowdgame.matching.model import Deduplication, Linking
from orchestrator.engines.crowdgame.matching.pairs import Pairs
from orchestrator.engines.crowdgame.matching.records import Records, pair_codes
from orchestrator.engines.crowdgame.matching.starting import starting_odds, starting_weights
from orchestrator.errors import InputError
from orchestrator.jobs.base import Context
from orchestrator.jobs.cache import Arrays, cached
from orchestrator.jobs.match.rules import candidate_rules
from orchestrator.jobs.match.settings import MatchSettings
from orchestrator.jobs.match.tables import Tables


def prepare(settings: MatchSettings, context: Context, tables: Tables) -> Pairs:
    """Find and compare the candidates, or fetch them from the cache.

    Where the user lists the candidates, the model still sees each record's nearest neighbours: they show what a
    non-match looks like, and a record whose real partner is off the list is not forced on another.
    """
    records = tables.compared
    decided = _known(tables, settings.known)
    given = np.array(list(decided), np.int64)
    if own := context.replay or settings.pairs:
        given = np.union1d(given, _own_pairs(tables, own))
    elif records.size > MAX_RECORDS:
        raise InputError(
            f"There are {records.size:,} records, and candidates are found among at most {MAX_RECORDS:,}. "
            "Do the blocking elsewhere, such as in Splink or Spark, and name its result in `pairs`."
        )

    inputs = *tables.source, tables.compared_headings, given.tobytes()
    arrays = cached(context.cache, "comparisons", inputs, lambda: _compared(records, given))
    start, words = arrays.pop("start"), arrays.pop("words")
    pairs = Comparisons(**arrays)
    codes = pair_codes(pairs.left, pairs.right, records.size)
    candidates = np.searchsorted(codes, given) if own else np.arange(len(codes))
    known = np.full(len(candidates), -1)
    known[np.searchsorted(codes[candidates], list(decided))] = list(decided.values())
    model = (
        Deduplication(pairs, start, words) if records.one_table else Linking(pairs, start, words, settings.one_to_one)
    )
    rules = candidate_rules(settings, context, tables, pairs.left[candidates], pairs.right[candidates])
    return Pairs(tables.ids, tables.numbers, model, candidates, known, rules)


def _compared(records: Records, given: Ints) -> Arrays:
    """The nearest neighbours, and then the pairs that their likely matches bring in, with the starting odds."""
    comparer = Comparer(records, given)
    codes = comparer.candidates
    if not len(codes):
        raise InputError(
            "There are no candidate pairs: no two records have any text in common. Check that `compare` "
            "names the columns that tell records apart, or list the candidates yourself in `pairs`."
        )
    pairs = comparer.compare(codes)
    weights = starting_weights(pairs)
    further = indirect_pairs(pairs.left, pairs.right, starting_odds(pairs, weights), records.size, records.lefts)
    if len(further):
        order, more = np.argsort(np.append(codes, further)), vars(comparer.compare(further))
        pairs = Comparisons(**{name: np.concatenate([part, more[name]])[order] for name, part in vars(pairs).items()})
    return vars(pairs) | {"start": starting_odds(pairs, weights), "words": comparer.corpus.keywords()}


def _own_pairs(tables: Tables, path: Path) -> Ints:
    table = tables.read(path)
    if len(table) > MAX_PAIRS:
        raise InputError(f"{path} lists over {MAX_PAIRS:,} pairs. Tighten the blocking, or split the job.")
    codes = np.unique(tables.pairs(table))
    if not (codes >= 0).any():
        raise InputError(f"{path} lists 0 pairs. Loosen the blocking.")
    return codes[codes >= 0]


def _known(tables: Tables, path: Path | None) -> dict[int, int]:
    """The owner's labels, by the code of their pair."""
    if path is None:
        return {}
    table = tables.read(path, "label")
    decided: dict[int, int] = {}
    for row, (code, label) in enumerate(zip(tables.pairs(table).tolist(), table.flags("label"), strict=True)):
        if code >= 0 and decided.setdefault(code, label) != label:
            raise table.problem(row, "this pair has the opposite label on an earlier line. Keep one of them.")
    return decided
