"""From the user's files to candidate pairs and their model."""

from pathlib import Path

import numpy as np

from orchestrator.arrays import Ints
from orchestrator.engines.crowdgame.matching.candidates import MAX_PAIRS, MAX_RECORDS
from orchestrator.engines.crowdgame.matching.model import Deduplication, Linking
from orchestrator.engines.crowdgame.matching.pairs import Pairs
from orchestrator.engines.crowdgame.matching.records import pair_codes
from orchestrator.engines.crowdgame.matching.starting import starting_odds
from orchestrator.errors import InputError
from orchestrator.jobs.base import Context
from orchestrator.jobs.cache import Prepared, cached, digest, latest
from orchestrator.jobs.match.comparisons import compared, comparisons_in, extended
from orchestrator.jobs.match.contents import Contents
from orchestrator.jobs.match.rules import candidate_rules
from orchestrator.jobs.match.settings import MatchSettings
from orchestrator.jobs.match.tables import Tables


def prepare(settings: MatchSettings, context: Context, tables: Tables, contents: Contents) -> Pairs:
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

    earlier = context.asked(tables.edition)
    asked = np.array([*filter(None, (contents.records(*each) for each in earlier if not own))], np.int64).reshape(-1, 2)
    found = _comparisons(
        context, tables, given, pair_codes(asked[:, 0], asked[:, 1], records.size) if earlier else None
    )
    pairs, words = comparisons_in(found), found["words"]
    start = starting_odds(pairs, found["weights"])
    codes = pair_codes(pairs.left, pairs.right, records.size)
    candidates = np.searchsorted(codes, given) if own else np.arange(len(codes))
    known = np.full(len(candidates), -1)
    known[np.searchsorted(codes[candidates], list(decided))] = list(decided.values())
    model = (
        Deduplication(pairs, start, words)
        if records.one_table
        else Linking(pairs, start, words, settings.one_to_one, records.copies())
    )
    rules = candidate_rules(
        settings,
        context,
        tables,
        pairs.left[candidates],
        pairs.right[candidates],
        grown=bool(earlier and found["drift"]),
    )
    return Pairs(tables.ids, tables.numbers, model, candidates, known, rules)


def _comparisons(context: Context, tables: Tables, given: Ints, asked: Ints | None) -> Prepared:
    """Once the data has changed, the last edition's pairs are extended. Those `asked` about stay candidates."""
    records, name = tables.compared, f"comparisons-{digest(tables.compared_headings)}"
    inputs = *tables.source, given
    if asked is None:
        return cached(context.cache, name, inputs, lambda: compared(records, given))

    def grown(earlier: Prepared | None) -> Prepared:
        wanted = np.union1d(given, asked)
        return (earlier and extended(records, wanted, earlier)) or compared(records, wanted)

    found = cached(context.cache, name, [*inputs, "grown"], lambda: grown(latest(context.cache, name)))
    missing = np.setdiff1d(asked, pair_codes(found["left"], found["right"], records.size))
    return cached(context.cache, name, [*inputs, missing], lambda: grown(found)) if len(missing) else found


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
