"""Labels for rows that the campaign has never seen, from the model that it has trained."""

from collections.abc import Callable, Sequence
from pathlib import Path

from orchestrator.arrays import Floats
from orchestrator.engines.crowdgame.problem import YES_NO, Problem
from orchestrator.errors import InputError
from orchestrator.jobs.base import Context
from orchestrator.jobs.label.coding import Coding
from orchestrator.jobs.label.inputs.items import Items
from orchestrator.jobs.label.preparation import extend
from orchestrator.jobs.label.settings import LabelSettings
from orchestrator.jobs.label.vectors import Embedder
from orchestrator.sheets import Sheet

Predictor = tuple[Coding, Callable[[Problem], Floats]]  # a variable, and its posterior on a longer problem


def predict(
    settings: LabelSettings, context: Context, predictors: Sequence[Predictor], path: Path, vectors: Path | None
) -> Sheet:
    """A row for each new row and variable. One that repeats an item of the campaign gets that item's label."""
    old = predictors[0][0].items
    if not (any(old.texts) or isinstance(settings.embeddings, Path)):
        raise InputError("With neither text nor vectors, this campaign has no model that could label new rows.")
    new = Items(settings.model_copy(update={"items": path, "by": []}), context.cache)
    if new.relation != old.relation:
        fix = "Add" if old.relation else "Remove"
        raise InputError(f"{path} must be like {settings.items.name}. {fix} the columns subject and object.")
    content = [
        (text, mentions.tobytes(), image)
        for each in (old, new)
        for text, mentions, image in zip(each.texts, each.mentions, each.images, strict=True)
    ]
    own = {} if vectors else {each: at for at, each in enumerate(content[: len(old.texts)])}
    places = [own.get(content[at], at) for at in (len(old.texts) + new.tuple_of).tolist()]
    problems = extend(Embedder(settings, context, old), old, new, vectors, [each.scheme for each, _ in predictors])
    rows, several = [], len(predictors) > 1
    bare = (new.featureless[new.tuple_of] & (vectors is None)).tolist()  # an image alone gives nothing to go by
    for (coding, predictor), problem in zip(predictors, problems, strict=True):
        posterior = predictor(problem)[places]
        chances = posterior[:, 1] if problem.classes == YES_NO else posterior.max(axis=1)
        cells = zip(new.ids, posterior.argmax(axis=1).tolist(), chances.round(4).tolist(), bare, strict=True)
        for name, at, chance, blank in cells:
            label = (None, None) if blank else (problem.classes[at], chance)
            rows.append((name, *[coding.variable.name] * several, *label))
    return Sheet(("id", *["variable"] * several, "label", "probability"), rows)
