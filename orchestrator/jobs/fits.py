"""The latest fits of a large campaign are kept, so that `export`, `report` and `workers` don't each repeat them."""

import json
from collections.abc import Callable, Iterable, Iterator
from hashlib import sha256
from pathlib import Path

import numpy as np
from scipy.sparse import csr_array

from orchestrator.columns import column
from orchestrator.engines.crowdgame.problem import Labelling, Rules
from orchestrator.jobs.cache import Arrays, cached
from orchestrator.questions import AnswerLog

WORTH_KEEPING = 20_000  # answers

_ARRAYS = ("posterior", "source", "tally", "rule_precision")


def digest(parts: Iterable[object]) -> str:
    """Unlike its `repr`, it takes in the whole of an array."""
    found = sha256()
    for part in parts:
        found.update(sha256(part.tobytes() if isinstance(part, np.ndarray) else ascii(part).encode()).digest())
    return found.hexdigest()[:16]


def kept_fit(
    folder: Path, name: str, inputs: str, log: AnswerLog, fit: Callable[[AnswerLog], Labelling], *, fold: bool = False
) -> Labelling:
    """`inputs` stands for all else that the fit depends on. A new fit outdates the others, unless it is a `fold`'s."""
    name = f"fit-{digest([name])}"

    def build() -> Arrays:
        labelling = fit(log)
        for earlier in () if fold else folder.glob(f"{name}-*.npz"):
            earlier.unlink(missing_ok=True)
        rules = labelling.rules
        words = [*rules.text], sorted(rules.own), rules.classes, labelling.rule_status, labelling.notes
        return {each: getattr(labelling, each) for each in _ARRAYS} | {
            "words": np.frombuffer(json.dumps(words).encode(), np.uint8),
            "label": rules.label,
            "indices": rules.covers.indices,
            "indptr": rules.covers.indptr,
        }

    kept = cached(folder, name, [inputs, digest(_content(log))], build)
    text, own, classes, status, notes = json.loads(kept["words"].tobytes())
    cells = np.ones(len(kept["indices"]), bool), kept["indices"], kept["indptr"]
    covers = csr_array(cells, shape=(len(text), len(kept["source"])))
    rules = Rules(text, kept["label"], covers, frozenset(own), tuple(classes))
    return Labelling(rules=rules, rule_status=status, notes=notes, **{each: kept[each] for each in _ARRAYS})


def _content(log: AnswerLog) -> Iterator[object]:
    question, worker, value = (column(log.answers, each) for each in ("question", "worker", "value"))
    yield from ([each.key for each in question.values], worker.values, value.values)
    yield from (question.codes, worker.codes, value.codes, log.final)
    for machine, opinions in log.machines.items():
        yield machine, [(each.key, said.value, said.probability) for each, said in opinions.items()]
