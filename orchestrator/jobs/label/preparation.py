"""From the user's files to the problem that the strategies play on."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Any

import numpy as np
from scipy.sparse import csr_array, vstack

from orchestrator.arrays import Floats, Ints
from orchestrator.engines.crowdgame.labelling.features import Features, describe
from orchestrator.engines.crowdgame.labelling.keywords import keywords
from orchestrator.engines.crowdgame.labelling.passages import Passages
from orchestrator.engines.crowdgame.labelling.texts import RuleTexts, Texts
from orchestrator.engines.crowdgame.problem import YES_NO
from orchestrator.jobs.base import Context
from orchestrator.jobs.cache import Arrays, cached
from orchestrator.jobs.label.items import Items
from orchestrator.jobs.label.own_rules import OwnRule, is_pattern, pattern_covers
from orchestrator.jobs.label.settings import LabelSettings
from orchestrator.questions import Json

_PARTS = ("data", "indices", "indptr")


@dataclass(frozen=True)
class Scheme:
    """One variable, as the model needs it."""

    question: str  # its own words, without the template's names
    known: Ints  # the owner's class for each tuple, or -1
    classes: Sequence[Json] = YES_NO
    descriptions: Sequence[Sequence[str]] = ()  # for each class: its name, then any definition and examples
    rules: Sequence[OwnRule] = ()
    hints: Floats | None = None  # as in `Texts`


def prepare(settings: LabelSettings, context: Context, items: Items, schemes: Sequence[Scheme]) -> list[Texts]:
    """A problem for each variable, over features that they share."""
    own, question = [rule for scheme in schemes for rule in scheme.rules], schemes[0].question
    inputs = (
        settings.items,
        settings.encoding,
        settings.text,
        items.first_row.tobytes(),
        question,
        [rule.text for rule in own],
    )
    arrays = cached(context.cache, "texts", inputs, lambda: _build(items, question, own))
    features = Features(**{field.name: _load(arrays, field.name) for field in fields(Features)})
    texts, covers = arrays["rule_texts"].tobytes().decode().split("\0")[:-1], _load(arrays, "covers")
    places, ids = {text: at for at, text in enumerate(texts)}, [items.ids[row] for row in items.first_row.tolist()]
    problems = []
    for scheme in schemes:
        proposed = np.zeros((len(texts), len(scheme.classes)), bool)
        for rule in scheme.rules:
            proposed[places[rule.text], rule.label] = True
        hints = np.zeros(len(ids)) if scheme.hints is None else scheme.hints
        rule_texts = RuleTexts(texts, covers, proposed)
        problems.append(Texts(ids, items.seconds, features, rule_texts, scheme.known, hints, scheme.classes))
        problems[-1].featureless = items.featureless
    return problems


def _build(items: Items, question: str, own: Sequence[OwnRule]) -> Arrays:
    patterns = {rule.text: pattern_covers(rule, items) for rule in own if is_pattern(rule.text)}
    passages = Passages.read(items.texts, items.mentions)
    texts, covers = keywords(passages, sorted({rule.text for rule in own} - patterns.keys()))
    arrays = {"rule_texts": np.frombuffer("".join(f"{text}\0" for text in [*patterns, *texts]).encode(), np.uint8)}
    prepared = vars(describe(passages, question)) | {"covers": vstack([*patterns.values(), covers], format="csr")}
    for name, value in prepared.items():
        if isinstance(value, np.ndarray):
            arrays[name] = value
        else:
            arrays |= {f"{name}.{part}": np.asarray(getattr(value, part)) for part in (*_PARTS, "shape")}
    return arrays


def _load(arrays: Arrays, name: str) -> Any:
    if name in arrays:
        return arrays[name]
    return csr_array(tuple(arrays[f"{name}.{part}"] for part in _PARTS), shape=tuple(arrays[f"{name}.shape"]))
