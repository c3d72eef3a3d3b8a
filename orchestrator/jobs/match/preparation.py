"""From the user's files to candidate pairs and their model."""

from dataclasses import asdict
from pathlib import Path

import numpy as np

from orchestrator.engines.crowdgame.matching.candidates import MAX_PAIRS, MAX_RECORDS
from orchestrator.engines.crowdgame.matching.features import Comparisons, compare
from orchestrator.engines.crowdgame.matching.model import Deduplication, Linking, PairModel
from orchestrator.engines.crowdgame.matching.starting import starting_odds
from orchestrator.errors import InputError
from orchestrator.jobs.base import Context
from orchestrator.jobs.cache import Arrays, cached
from orchestrator.jobs.match.settings import MatchSettings
from orchestrator.jobs.match.tables import Tables
from orchestrator.votes.ballots import Ints


def prepare(settings: MatchSettings, context: Context, tables: Tables) -> tuple[PairModel, Ints]:
    """The model of the candidates, and the owner's decision on each (-1 for none)."""
    records = tables.compared
    decided = _known(tables, settings.known)
    own = context.replay or settings.pairs

    def build() -> Arrays:
        if own is None and records.size > MAX_RECORDS:
            raise InputError(
                f"There are {records.size:,} records, and candidates are found among at most {MAX_RECORDS:,}. "
                "Do the blocking elsewhere, such as in Splink or Spark, and name its result in `pairs`."
            )
        comparisons = compare(records, _own_pairs(tables, own) if own else None, list(decided))
        if not len(comparisons.left):
            raise InputError(
                "There are no candidate pairs: no two records have any text in common. Check that `compare` "
                "names the columns that tell records apart, or list the candidates yourself in `pairs`."
            )
        return asdict(comparisons) | {"start": starting_odds(comparisons)}

    inputs = settings.left, settings.right, own, tables.compared_headings, settings.encoding, list(decided)
    arrays = cached(context.cache, "pairs", inputs, build)
    start = arrays.pop("start")
    pairs = Comparisons(**arrays)
    known = np.full(len(start), -1)
    known[np.searchsorted(pairs.left * records.size + pairs.right, list(decided))] = list(decided.values())
    model = Deduplication(pairs, start) if records.one_table else Linking(pairs, start, settings.one_to_one)
    return model, known


def _own_pairs(tables: Tables, path: Path) -> Ints:
    table = tables.read(path)
    codes = np.unique(tables.pairs(table))
    codes = codes[codes >= 0]
    if not 0 < len(codes) <= MAX_PAIRS:
        advice = "Tighten the blocking, or split the job." if len(codes) else "Loosen the blocking."
        raise InputError(f"{path} lists {len(codes):,} pairs; from 1 to {MAX_PAIRS:,} are accepted. {advice}")
    return codes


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
