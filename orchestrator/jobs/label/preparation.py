"""From the user's files to the problem that the strategies play on."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from pathlib import Path

import numpy as np
from scipy.sparse import vstack

from orchestrator.arrays import Floats, Ints, Vectors
from orchestrator.engines.crowdgame.labelling.features import Features, describe, starting_scores
from orchestrator.engines.crowdgame.labelling.keywords import keywords
from orchestrator.engines.crowdgame.labelling.passages import Passages
from orchestrator.engines.crowdgame.labelling.texts import RuleTexts, Texts
from orchestrator.engines.crowdgame.problem import YES_NO
from orchestrator.jobs.base import Context
from orchestrator.jobs.cache import Prepared, cached
from orchestrator.jobs.label.inputs.items import Items
from orchestrator.jobs.label.inputs.own_rules import OwnRule, is_pattern, pattern_covers
from orchestrator.jobs.label.settings import LabelSettings
from orchestrator.jobs.label.vectors import Embedder
from orchestrator.questions import Json


@dataclass(frozen=True)
class Scheme:
    """One variable, as the model needs it."""

    question: str  # its own words, without the template's names
    known: Ints  # the owner's class for each tuple, or -1
    classes: Sequence[Json] = YES_NO
    descriptions: Sequence[Sequence[str]] = ()  # for each class: its name, then any definition and examples
    rules: Sequence[OwnRule] = ()
    hints: Floats | None = None  # as in `Texts`

    @property
    def described(self) -> list[list[str]]:
        """The texts that describe each class. The question describes "yes", and nothing describes "no"."""
        given = [list(each) for each in self.descriptions] or [[str(name)] for name in self.classes]
        if {each[0].lower() for each in given} in ({"0", "1"}, {"no", "yes"}):
            return [[self.question, *rest] if name.lower() in ("1", "yes") else [] for name, *rest in given]
        return [[name.replace("_", " "), *rest] for name, *rest in given]


def prepare(settings: LabelSettings, context: Context, items: Items, schemes: Sequence[Scheme]) -> list[Texts]:
    """A problem for each variable, over features that they share."""
    embedder, own = Embedder(settings, context, items), [rule for scheme in schemes for rule in scheme.rules]
    described = [scheme.described for scheme in schemes]

    def build() -> Prepared:
        patterns = {rule.text: pattern_covers(rule, items) for rule in own if is_pattern(rule.text)}
        passages = Passages.read(items.texts, items.mentions)
        texts, covers = keywords(passages, sorted({rule.text for rule in own} - patterns.keys()))
        features, starts = _learnable(passages, embedder, embedder.of_items(), schemes, len(passages))
        covers = vstack([*patterns.values(), covers], format="csr")
        return vars(features) | {"starts": np.hstack(starts), "covers": covers, "rule_texts": [*patterns, *texts]}

    inputs = *embedder.inputs, described, [rule.text for rule in own]
    found = cached(context.cache, "features", inputs, build)
    features = Features(**{field.name: found[field.name] for field in fields(Features)})
    texts, covers = found["rule_texts"], found["covers"]
    places, ids = {text: at for at, text in enumerate(texts)}, [items.ids[row] for row in items.first_row.tolist()]
    starts, problems = np.hsplit(found["starts"], np.cumsum([len(each) for each in described])), []
    for scheme, start in zip(schemes, starts, strict=False):
        proposed = np.zeros((len(texts), len(scheme.classes)), bool)
        for rule in scheme.rules:
            proposed[places[rule.text], rule.label] = True
        hints = np.zeros(len(ids)) if scheme.hints is None else scheme.hints
        rule_texts = RuleTexts(texts, covers, proposed)
        problems.append(Texts(ids, items.seconds, features, start, rule_texts, scheme.known, hints, scheme.classes))
        problems[-1].featureless = items.featureless & ~features.embeddings.any(axis=1)
    return problems


def extend(
    embedder: Embedder, items: Items, new: Items, vectors: Path | None, schemes: Sequence[Scheme]
) -> list[Texts]:
    """The same problems with `new` items after their own, which are there only to be scored."""
    passages = Passages.read([*items.texts, *new.texts], np.concatenate([items.mentions, new.mentions]))
    features, starts = _learnable(passages, embedder, embedder.with_new(new, vectors), schemes, len(items.texts))
    size, problems = len(passages), []
    for scheme, start in zip(schemes, starts, strict=True):
        hints = np.zeros(size) if scheme.hints is None else np.pad(scheme.hints, (0, len(new.texts)))
        unasked = [""] * size, np.zeros(size)
        problems.append(
            Texts(*unasked, features, start, RuleTexts.none(size), np.full(size, -1), hints, scheme.classes)
        )
    return problems


def _learnable(
    passages: Passages, embedder: Embedder, vectors: Vectors, schemes: Sequence[Scheme], fitted: int
) -> tuple[Features, list[Vectors]]:
    """The features, and each variable's starting scores."""
    features, starts = describe(passages, embedder.features(vectors, fitted), fitted), []
    for scheme in schemes:
        likeness = embedder.likeness(features.embeddings, scheme.described)
        starts.append(starting_scores(passages, features, [" ".join(each) for each in scheme.described], likeness))
    return features, starts
