"""A match job's candidate rules: the user's own, and those found in the columns that workers see."""

from pathlib import Path

import numpy as np
from scipy.sparse import csr_array

from orchestrator.arrays import Ints
from orchestrator.digests import short_digest
from orchestrator.engines.crowdgame.matching.keyword_rules import Keywords, parse
from orchestrator.engines.crowdgame.problem import Rules
from orchestrator.inputs.tables import read_table
from orchestrator.jobs.base import Context
from orchestrator.jobs.cache import Arrays, cached, latest
from orchestrator.jobs.match.settings import MatchSettings
from orchestrator.jobs.match.tables import Tables


def candidate_rules(
    settings: MatchSettings, context: Context, tables: Tables, left: Ints, right: Ints, *, grown: bool
) -> Rules:
    """If the data has `grown` a little, the rules are the last edition's, so that the votes on them still count."""
    own = _own(settings.rules, settings.encoding) if settings.rules else []
    if context.replay:
        return Rules.none(len(left))

    def build() -> Arrays:
        keywords, earlier = Keywords(tables.shown), latest(context.cache, name) if grown else None
        rules = (
            keywords.covering(earlier["text"].tolist(), left, right) if earlier else keywords.rules(left, right, own)
        )
        return {"text": np.array(rules.text, str), "pairs": rules.covers.indices, "starts": rules.covers.indptr}

    name = f"rules-{short_digest([ascii(tables.shown_headings), *own])}"
    found = cached(context.cache, name, [*tables.source, grown, left.tobytes(), right.tobytes()], build)
    text, pairs = found["text"].tolist(), found["pairs"]
    covers = csr_array((np.ones(len(pairs), bool), pairs, found["starts"]), (len(text), len(left)))
    return Rules(text, np.zeros(len(text), np.int64), covers, frozenset(own))


def _own(path: Path, encoding: str) -> list[str]:
    """From an exported rules.csv, only the accepted rules are taken, and any whose status is blank."""
    table = read_table(path, encoding=encoding, required=["rule"])
    labels = table.flags("label") if table.has("label") else [0] * len(table)
    statuses = table.column("status") if table.has("status") else [""] * len(table)
    own = []
    for row, (text, label, status) in enumerate(zip(table.filled("rule"), labels, statuses, strict=True)):
        if label:
            raise table.problem(row, "a rule for [match] says that two records differ, so its label is 0.")
        try:
            if status.casefold() not in ("unasked", "rejected", "refuted"):
                own.append(parse(text))
        except ValueError as error:
            raise table.problem(row, str(error)) from None
    return own
