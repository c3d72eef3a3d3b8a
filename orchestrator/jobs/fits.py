"""The latest fits of a large campaign are kept, so that `export`, `report` and `workers` don't each repeat them."""

from collections.abc import Callable, Iterator
from pathlib import Path

from orchestrator.columns import column
from orchestrator.engines.crowdgame.problem import Labelling, Rules
from orchestrator.jobs.cache import Prepared, cached, digest
from orchestrator.questions import AnswerLog

WORTH_KEEPING = 20_000  # answers


def kept_fit(
    folder: Path, name: str, inputs: str, log: AnswerLog, fit: Callable[[AnswerLog], Labelling], *, fold: bool
) -> Labelling:
    """`inputs` stands for all else that the fit depends on. A new fit outdates the others, unless it is a `fold`'s."""
    name = f"fit-{digest([name])}"

    def build() -> Prepared:
        labelling = fit(log)
        for earlier in () if fold else folder.glob(f"{name}-*.npz"):
            earlier.unlink(missing_ok=True)
        rules = labelling.rules
        own = {name: value for name, value in vars(labelling).items() if name != "rules"}
        texts = {"text": list(rules.text), "own": sorted(rules.own), "notes": list(labelling.notes)}
        return own | texts | {"label": rules.label, "covers": rules.covers, "classes": tuple(rules.classes)}

    kept = cached(folder, name, [inputs, *_content(log)], build)
    text, label, covers, own, classes = map(kept.pop, ("text", "label", "covers", "own", "classes"))
    return Labelling(rules=Rules(text, label, covers, frozenset(own), tuple(classes.tolist())), **kept)


def _content(log: AnswerLog) -> Iterator[object]:
    question, worker, value = (column(log.answers, each) for each in ("question", "worker", "value"))
    yield from ([each.key for each in question.values], worker.values, value.values)
    yield from (question.codes, worker.codes, value.codes, log.final)
    for machine, opinions in log.machines.items():
        yield machine, [(each.key, said.value, said.probability) for each, said in opinions.items()]
