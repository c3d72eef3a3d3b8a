"""The items' embeddings, whichever way the campaign gets them."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from orchestrator.arrays import Vectors
from orchestrator.errors import InputError
from orchestrator.jobs.base import Context
from orchestrator.jobs.cache import cached_rows, digest
from orchestrator.jobs.label.inputs.items import Items
from orchestrator.jobs.label.pretrained import Pretrained, own_vectors, resolve
from orchestrator.jobs.label.settings import NO_EMBEDDINGS, LabelSettings
from orchestrator.learning.embeddings import smoothed
from orchestrator.learning.word_vectors import unit_rows


class Embedder:
    """A sentence's embedding is the same for every pair of mentions in it, so a relation has none by default."""

    def __init__(self, settings: LabelSettings, context: Context, items: Items) -> None:
        self._items, self._cache = items, context.cache
        source = resolve(settings.embeddings, context.pins, wanted=not items.relation and any(items.texts))
        self._file = source if isinstance(source, Path) and source.suffix.lower() == ".npy" else None
        self._model = None if self._file or source == NO_EMBEDDINGS else Pretrained(source)
        if isinstance(source, Path) and not source.is_file():
            raise InputError(f"[label] embeddings names {source}, and there is no such file.")
        self.inputs = settings.items, settings.encoding, settings.text, items.first_row, source

    def of_items(self) -> Vectors:
        """A row for each tuple. They are kept apart from the features, so that a text is embedded only once."""
        if self._file:
            return own_vectors(self._file, len(self._items.ids))[self._items.first_row]
        if not (model := self._model):
            return np.zeros((len(self._items.texts), 0), np.float32)
        texts = self._items.texts

        readable = model.encoder.readable(texts, len(texts))
        rows = np.flatnonzero(readable)

        def embed(new: list[int]) -> Vectors:
            return model.embed([texts[row] for row in rows[new]], np.ones(len(new)))

        found = cached_rows(self._cache, f"vectors-{digest([model.source])}", [texts[row] for row in rows], embed)
        vectors = np.zeros((len(texts), found.shape[1]), np.float32)
        vectors[rows] = found * readable[rows, None]
        return vectors

    def with_new(self, new: Items, file: Path | None) -> Vectors:
        """The same, and then those of `new` items, whose own vectors are in `file` if the campaign's are in one."""
        old = self.of_items()
        if self._file and not file:
            raise InputError(f"The model learned from {self._file.name}. Give the new rows' vectors to --embeddings.")
        if file and not self._file:
            raise InputError("This campaign has no vectors of your own. Leave --embeddings out.")
        if file:
            more = own_vectors(file, len(new.ids))[new.first_row]
            if more.shape[1] != old.shape[1]:
                raise InputError(f"{file} has {more.shape[1]} columns, and the campaign's vectors have {old.shape[1]}.")
        elif self._model:
            readable = self._model.encoder.readable([*self._items.texts, *new.texts], len(old))[len(old) :]
            more = self._model.embed(new.texts, readable, batch=1)  # a quantised model rounds by the batch
        else:
            more = np.zeros((len(new.texts), 0), np.float32)
        return np.concatenate([old, more])

    def features(self, vectors: Vectors, fitted: int) -> Vectors:
        """A model's vectors keep their length, which says how well it could read the text."""
        result = smoothed(vectors, fitted)
        return result * np.linalg.norm(vectors, axis=1, keepdims=True) if self._model else result

    def likeness(self, features: Vectors, descriptions: Sequence[Sequence[str]]) -> Vectors:
        """Items x classes: the cosine with the mean of each class's describing texts."""
        if not self._model or not features.size or self._items.relation:
            return np.zeros((len(features), len(descriptions)), np.float32)
        embed, nothing = self._model.encoder.embed, np.zeros(features.shape[1])
        return features @ unit_rows(np.array([embed(each).mean(0) if each else nothing for each in descriptions])).T
