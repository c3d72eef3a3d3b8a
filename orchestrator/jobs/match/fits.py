"""The latest fit of a large campaign is kept, so that `export`, `report` and `workers` don't each repeat it."""

from collections.abc import Callable, Iterable
from dataclasses import fields, replace
from hashlib import sha256
from operator import attrgetter
from pathlib import Path

import numpy as np

from orchestrator.engines.crowdgame.matching.pairs import Pairs
from orchestrator.engines.crowdgame.problem import Labelling
from orchestrator.jobs.cache import Arrays, cached
from orchestrator.questions import AnswerLog

WORTH_KEEPING = 20_000  # answers


def kept_fit(
    folder: Path, inputs: Iterable[object], pairs: Pairs, log: AnswerLog, fit: Callable[[AnswerLog], Labelling]
) -> Labelling:
    """`inputs` are all that the fit depends on, apart from the pairs and the log."""
    rules = pairs.rules(pairs.known)
    digest = sha256(np.concatenate([pairs.left, pairs.right, pairs.known, rules.label]).tobytes())
    for part in ("question.key", "worker", "value"):
        digest.update("\0".join(map(str, map(attrgetter(part), log.answers))).encode())
    rest = replace(log, answers=(), unanswerable=frozenset()), sorted(log.unanswerable), rules.text, sorted(rules.own)

    def build() -> Arrays:
        labelling = fit(log)
        for earlier in folder.glob("fit-*.npz"):
            earlier.unlink(missing_ok=True)
        return {
            each.name: np.array(getattr(labelling, each.name)) for each in fields(Labelling) if each.name != "rules"
        }

    kept = cached(folder, "fit", [*inputs, digest.hexdigest(), rest], build)
    status, notes = kept.pop("rule_status").tolist(), kept.pop("notes").tolist()
    return Labelling(rules=rules, rule_status=status, notes=notes, **kept)
