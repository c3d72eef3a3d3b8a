"""A match job's candidate rules: the user's own, and those found in the columns that workers see."""

from dataclasses import replace
from pathlib import Path

import numpy as np
from scipy.sparse import hstack

from orchestrator.arrays import Ints
from orchestrator.engines.crowdgame.matching.keyword_rules import Keywords, parse
from orchestrator.engines.crowdgame.matching.records import Records, pair_codes
from orchestrator.engines.crowdgame.problem import Rules
from orchestrator.inputs.tables import read_table
from orchestrator.jobs.base import Context
from orchestrator.jobs.cache import Prepared, cached, digest, latest
from orchestrator.jobs.match.comparisons import digests, places
from orchestrator.jobs.match.settings import MatchSettings
from orchestrator.jobs.match.tables import Tables


def candidate_rules(
    settings: MatchSettings, context: Context, tables: Tables, left: Ints, right: Ints, *, grown: bool
) -> Rules:
    """If the data has `grown` a little, the rules are the last edition's, so that the votes on them still count."""
    own = _own(settings.rules, settings.encoding) if settings.rules else []
    if context.replay:
        return Rules.none(len(left))

    def build() -> Prepared:
        now, earlier = digests(tables.shown), latest(context.cache, name) if grown else None
        if earlier:
            rules = _carried_over(earlier, tables.shown, now, left, right)
        else:
            rules = Keywords(tables.shown).rules(left, right, own)
        return {"text": list(rules.text), "covers": rules.covers, "digests": now, "ends": np.stack([left, right])}

    name = f"keyword-rules-{digest([tables.shown_headings, own])}"
    found = cached(context.cache, name, [*tables.source, grown, left, right], build)
    return Rules(found["text"], np.zeros(len(found["text"]), np.int64), found["covers"], frozenset(own))


def _carried_over(earlier: Prepared, records: Records, now: Ints, left: Ints, right: Ints) -> Rules:
    """The same rules. Only the records of new pairs are read."""
    one, other = places(earlier["digests"], now)[earlier["ends"]]
    column = places(pair_codes(left, right, records.size), pair_codes(one, other, records.size))
    new = np.flatnonzero(column < 0)
    involved, ends = np.unique(np.append(left[new], right[new]), return_inverse=True)
    some = Records([[cells[at] for at in involved.tolist()] for cells in records.fields], 0)
    rules = Keywords(some).covering(earlier["text"], *ends.reshape(2, -1))
    column[new] = len(one) + np.arange(len(new))
    covers = hstack([earlier["covers"], rules.covers], format="csr")[:, column]
    covers.sort_indices()
    return replace(rules, covers=covers)


def _own(path: Path, encoding: str) -> list[str]:
    """From an exported rules.csv, only the accepted rules are taken, and any whose status is blank."""
    table = read_table(path, encoding=encoding, required=["rule"])
    labels = table.flags("label") if table.has("label") else [0] * len(table)
    own = []
    for row, (text, label, status) in enumerate(
        zip(table.filled("rule"), labels, table.optional("status"), strict=True)
    ):
        if label:
            raise table.problem(row, "a rule for [match] says that two records differ, so its label is 0.")
        try:
            if status.casefold() not in ("unasked", "rejected", "refuted"):
                own.append(parse(text))
        except ValueError as error:
            raise table.problem(row, str(error)) from None
    return own
