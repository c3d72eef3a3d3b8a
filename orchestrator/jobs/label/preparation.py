"""From the user's files to the problem that the strategies play on."""

from collections.abc import Sequence
from dataclasses import fields
from pathlib import Path
from typing import Any

import numpy as np
from scipy.sparse import csr_array, vstack

from orchestrator.arrays import Floats, Ints
from orchestrator.engines.crowdgame.labelling.features import Features, describe
from orchestrator.engines.crowdgame.labelling.keywords import keywords
from orchestrator.engines.crowdgame.labelling.passages import Passages, tokens
from orchestrator.engines.crowdgame.labelling.texts import RuleTexts, Texts
from orchestrator.errors import InputError
from orchestrator.inputs.tables import Table
from orchestrator.jobs.cache import Arrays, cached
from orchestrator.jobs.label.items import ROLES, Items
from orchestrator.jobs.label.own_rules import OwnRule, is_pattern, pattern_covers, read_rules
from orchestrator.jobs.label.settings import LabelSettings

_PARTS = ("data", "indices", "indptr")


def prepare(settings: LabelSettings, cache: Path | None, items: Items, question: str) -> tuple[Texts, Ints]:
    """The problem, and the owner's decision on each row of the items (-1 for none)."""
    decided, hints = _known(items, settings)
    own = read_rules(items, settings.rules)
    inputs = settings.items, settings.encoding, settings.text, question, [rule.text for rule in own]
    arrays = cached(cache, "texts", inputs, lambda: _build(items, question, own))
    features = Features(**{field.name: _load(arrays, field.name) for field in fields(Features)})
    texts = arrays["rule_texts"].tobytes().decode().split("\0")[:-1]
    places, proposed = {text: at for at, text in enumerate(texts)}, np.zeros((len(texts), 2), bool)
    for rule in own:
        proposed[places[rule.text], rule.label] = True
    rule_texts = RuleTexts(texts, _load(arrays, "covers"), proposed)
    ids = [items.ids[row] for row in items.first_row.tolist()]
    return Texts(ids, items.seconds, features, rule_texts, items.pooled(decided), hints), decided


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


def _known(items: Items, settings: LabelSettings) -> tuple[Ints, Floats]:
    """`known` holds labels of items, which are final, or pairs of entities, which are hints."""
    decided, hints = np.full(len(items.ids), -1), np.zeros(len(items.texts))
    if settings.known is None:
        return decided, hints
    table = items.read(settings.known)
    if id_column := next(filter(table.has, (settings.id, "id")), None):
        return items.labels(table, id_column), hints
    if not (items.relation and all(map(table.has, ROLES))):
        pairs = ", or subject and object" if items.relation else ""
        raise InputError(f"{table.path} needs the columns id and label{pairs}; it has {', '.join(table.columns)}.")
    return decided, _hints(items, table)


def _hints(items: Items, table: Table) -> Floats:
    """As in `Texts`. With no label column, every pair has the relation."""
    labels = table.flags("label") if table.has("label") else [1] * len(table)
    signs: dict[tuple[str, ...], int] = {}
    for row, (label, *names) in enumerate(zip(labels, *map(table.filled, ROLES), strict=True)):
        if signs.setdefault(_spelled(names), 2 * label - 1) != 2 * label - 1:
            raise table.problem(row, "this pair has the opposite label on an earlier line. Keep one of them.")
    pairs = (_spelled(items.names(index)) for index in range(len(items.texts)))
    return np.array([signs.get(pair, signs.get(pair[::-1], 0) / 2) for pair in pairs], float)


def _spelled(names: Sequence[str]) -> tuple[str, ...]:
    return tuple(" ".join(tokens(name)) for name in names)
