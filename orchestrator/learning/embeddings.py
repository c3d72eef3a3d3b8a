"""Sentence embeddings (Reimers and Gurevych, 2019) from a pretrained encoder, and their use as features."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from scipy.special import softmax

from orchestrator.arrays import Floats, Vectors
from orchestrator.learning.word_vectors import unit_rows

if TYPE_CHECKING:
    from onnxruntime import InferenceSession
    from tokenizers import CompiledTokenizer

PIECE = 126  # tokens read at once, besides the two that mark the ends
BATCH = 512  # tokens
NEIGHBOURS, NEIGHBOURS_SHARE = 6, 0.5
POOL = 5_000  # items, evenly spaced, among which neighbours are sought, so that time stays linear
SHARPNESS, BALANCING_STEPS = 2.0, 5
BLOCK = 500  # items compared with the pool at once
# The share of a text's words that an English vocabulary has whole, from which the text is partly, and fully, readable.
FOREIGN, NATIVE = 0.5, 0.7
USUAL_WORDS = 10  # a short text is judged as if it also had so many of all the texts' words
_WORD = re.compile(r"(?<![\w@#/])[^\W\d_]{3,}")
_LAST_LATIN = "\u024f"


@dataclass(frozen=True)
class Encoder:
    session: InferenceSession
    tokenizer: CompiledTokenizer  # that neither pads nor truncates

    def embed(self, texts: Sequence[str], batch: int = BATCH) -> Vectors:
        """The mean of each text's token vectors, at unit length. A long text is read to its end, in pieces."""
        by_length = defaultdict(list)  # pieces of one length need no padding
        for row, encoding in enumerate(self.tokenizer.encode_batch(list(texts))):
            first, *body, last = encoding.ids
            for piece in np.array_split(body, 1 + max(len(body) - 1, 0) // PIECE):
                by_length[len(piece) + 2].append((row, [first, *piece.tolist(), last]))
        rows, sums = [], []
        for length, pieces in by_length.items():
            step = max(1, batch // length)
            rows += [row for row, _ in pieces]
            sums += [self._sums([ids for _, ids in pieces[at : at + step]]) for at in range(0, len(pieces), step)]
        vectors = np.zeros((len(texts), sums[0].shape[1]), np.float32)
        np.add.at(vectors, rows, np.concatenate(sums))
        return unit_rows(vectors)

    def readable(self, texts: Sequence[str], fitted: int) -> Floats:
        """From 0 to 1, how far each text is in the model's language. Its vectors for any other are mostly noise."""
        vocabulary = self.tokenizer.get_vocab()
        if not ("##ing" in vocabulary and "because" in vocabulary and "porque" not in vocabulary):
            return np.ones(len(texts))  # only English WordPiece vocabularies can be judged in this way
        words = (_WORD.findall(text.lower()) for text in texts)
        counts = np.array([(sum(word.isascii() and word in vocabulary for word in each), len(each)) for each in words])
        usual = counts[:fitted, 0].sum() / max(counts[:fitted, 1].sum(), 1)
        share = (counts[:, 0] + USUAL_WORDS * usual) / (counts[:, 1] + USUAL_WORDS)
        return np.asarray(np.interp(np.minimum(share, list(map(_latin, texts))), [FOREIGN, NATIVE], [0, 1]))

    def _sums(self, pieces: list[list[int]]) -> Vectors:
        ids = np.array(pieces, np.int64)
        inputs = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        states = self.session.run(None, {each.name: inputs[each.name] for each in self.session.get_inputs()})[0]
        return np.asarray(states.sum(axis=1) if states.ndim == 3 else states * ids.shape[1])


def _latin(text: str) -> float:
    """The share of its letters that are Latin. Another script is foreign however few its words, or spaces, are."""
    letters = [] if text.isascii() else [letter <= _LAST_LATIN for letter in filter(str.isalpha, text)]
    return sum(letters) / len(letters) if letters else 1.0


def smoothed(vectors: Vectors, fitted: int) -> Vectors:
    """Centred, blended with their nearest neighbours among the first `fitted` and with theirs, and of unit length.

    Neighbours mostly share a class, so blending averages out what is peculiar to one item (Wu et al., 2019). A row
    of zeros has no vector, and stays as it is.
    """
    present = np.asarray(vectors.any(axis=1))
    rows = np.flatnonzero(present[:fitted])
    if not len(rows):
        return vectors[:, :0]
    sample = vectors[rows[np.linspace(0, len(rows) - 1, min(POOL, len(rows))).astype(int)]]
    centre, count = sample.mean(axis=0), min(NEIGHBOURS + 1, 1 + len(sample) // NEIGHBOURS)
    pool = unit_rows(sample - centre)

    def blended(some: Vectors, values: Vectors) -> Vectors:
        result = np.empty(some.shape, np.float32)
        for at in range(0, len(some), BLOCK):
            own = unit_rows(some[at : at + BLOCK] - centre)
            around = values[np.argpartition(own @ pool.T, -count, axis=1)[:, -count:]].mean(axis=1)
            result[at : at + BLOCK] = unit_rows((1 - NEIGHBOURS_SHARE) * own + NEIGHBOURS_SHARE * around)
        return result

    result = blended(vectors, blended(sample, pool))
    result[~present] = 0
    return result


def with_prototypes(scores: Vectors, features: Vectors, fitted: int, strength: float) -> Vectors:
    """Scores from the classes' descriptions, averaged with the likeness to the items that each describes best.

    It is a step of soft k-means, in which no class may draw far more than its share (Sinkhorn and Knopp, 1967).
    """
    sample = slice(0, fitted, 1 + fitted // (4 * POOL))
    members = softmax(SHARPNESS * scores[sample].astype(float), axis=1) + 1e-12
    for _ in range(BALANCING_STEPS):
        members /= members.sum(axis=0)
        members /= members.sum(axis=1, keepdims=True)
    return np.asarray((scores + features @ (strength * unit_rows(members.T @ features[sample])).T) / 2)
