"""The `embeddings` setting: a model on the hub or in a folder, or the user's own vectors."""

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

import numpy as np

from orchestrator.arrays import Floats, Vectors
from orchestrator.errors import InputError
from orchestrator.jobs.label.settings import MODEL_FILES, NO_EMBEDDINGS
from orchestrator.learning.embeddings import BATCH, Encoder

DEFAULT_MODEL, DEFAULT_REVISION = "Xenova/all-MiniLM-L6-v2", "751bff37182d3f1213fa05d7196b954e230abad9"
TEXTS_AT_ONCE = 2_000
MOST_DIMENSIONS = 8_192
OTHERWISE = (
    'Under [label], set embeddings = "none" to use the words alone, or embeddings = "FOLDER" for a folder that has '
    "the model's tokenizer.json and its onnx/model_quantized.onnx or onnx/model.onnx."
)


def resolve(setting: Path | str | None, pins: dict[str, str], *, wanted: bool) -> Path | str:
    """A file, "none" or NAME@REVISION. It is noted in `pins`, to be the same ever after. `wanted` sets the default."""
    if isinstance(setting, Path) or setting == NO_EMBEDDINGS:
        return setting
    key, (name, _, revision) = setting or "embeddings", (setting or DEFAULT_MODEL).partition("@")
    if key in pins:
        return pins[key]
    if not (setting or wanted):
        return NO_EMBEDDINGS
    if name == DEFAULT_MODEL and not revision:
        pins[key] = f"{name}@{DEFAULT_REVISION}"
    else:  # the hub's client keeps each revision in a folder of that name
        pins[key] = f"{name}@{_download(name, revision or None, ['tokenizer.json']).parent.name}"
    return pins[key]


class Pretrained:
    """From a model's ONNX file, or NAME@REVISION. Nothing is fetched or loaded until it is needed."""

    def __init__(self, source: Path | str) -> None:
        self.source = source

    def embed(self, texts: Sequence[str], readable: Floats, batch: int = BATCH) -> Vectors:
        """Each text's vector, at the length of how `readable` it is."""
        from rich.console import Console
        from rich.progress import track

        rows, console = np.flatnonzero(readable * list(map(bool, texts))), Console(stderr=True)
        vectors = np.zeros((len(texts), self.encoder.embed([""]).shape[1]), np.float32)
        starts, quiet = range(0, len(rows), TEXTS_AT_ONCE), not console.is_terminal
        for at in track(starts, "Embedding the texts", console=console, transient=True, disable=quiet):
            some = rows[at : at + TEXTS_AT_ONCE]
            vectors[some] = self.encoder.embed([texts[row] for row in some], batch) * readable[some, None]
        return vectors

    @cached_property
    def encoder(self) -> Encoder:
        import onnxruntime
        from tokenizers import Tokenizer

        if isinstance(model := self.source, Path):
            beside = model.with_name("tokenizer.json")
            vocabulary = beside if beside.exists() else model.parent.parent / beside.name
        else:
            name, revision = model.split("@")
            vocabulary, model = _download(name, revision, ["tokenizer.json"]), _download(name, revision, MODEL_FILES)
        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        try:
            tokenizer = Tokenizer.from_file(str(vocabulary))
            tokenizer.padding = tokenizer.truncation = None
            session = onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])
            encoder = Encoder(session, tokenizer.compile())
            encoder.embed(["a trial"])
        except Exception as error:  # noqa: BLE001  # neither library's errors have a narrower base
            raise InputError(f"{model} can't be used as a text encoder ({error}). {OTHERWISE}") from None
        return encoder


def own_vectors(path: Path, rows: int) -> Vectors:
    """A row of zeros stands for an item that has none."""
    try:
        vectors = np.lib.format.open_memmap(path, "r")  # so that its shape is checked before it is read
    except (OSError, ValueError) as error:
        raise InputError(f"{path} can't be read ({error}). Save an array of numbers with numpy.save.") from None
    if vectors.dtype.kind not in "fiub" or vectors.ndim != 2 or len(vectors) != rows or not vectors.size:
        raise InputError(
            f"{path} holds {vectors.dtype} in the shape {vectors.shape}. "
            f"It needs a row of numbers for each of the {rows:,} items, in their order."
        )
    if vectors.shape[1] > MOST_DIMENSIONS:
        raise InputError(f"{path} has {vectors.shape[1]:,} columns. Reduce them to {MOST_DIMENSIONS:,} at most.")
    if len(broken := np.flatnonzero(~np.isfinite(vectors).all(axis=1))):
        raise InputError(f"{path}, row {broken[0] + 1}: a number is missing or infinite. Use zeros for no vector.")
    return np.array(vectors, np.float32)


def _download(name: str, revision: str | None, choices: Sequence[str]) -> Path:
    """The first of these files that the model has. Once a revision's file is here, the hub is not asked again."""
    from huggingface_hub import hf_hub_download
    from huggingface_hub.errors import RemoteEntryNotFoundError

    try:
        return Path(hf_hub_download(name, choices[0], revision=revision))
    except Exception as error:  # noqa: BLE001  # the client lets its transport's errors through
        if choices[1:] and isinstance(error, RemoteEntryNotFoundError | FileNotFoundError) and name != DEFAULT_MODEL:
            return _download(name, revision, choices[1:])
        raise InputError(f"The model {name} can't be downloaded ({type(error).__name__}). {OTHERWISE}") from None
