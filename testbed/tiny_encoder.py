"""A stand-in for the default text encoder, so that tests download nothing. It knows two subjects, and little else."""

import json
from pathlib import Path

import numpy as np
from onnx import TensorProto, helper, numpy_helper

from orchestrator.jobs.label.pretrained import DEFAULT_MODEL, DEFAULT_REVISION

SUBJECTS = {
    "animal": "animal badger beaver camel donkey ferret gerbil heron iguana jackal koala lemur marmot otter".split(),  # noqa: SIM905
    "fruit": "fruit apricot banana cherry damson elder guava kiwi lemon mango olive papaya quince raisin sloe".split(),  # noqa: SIM905
}
FILLER = "because ##ing zero first second third fourth fifth sixth seventh".split()  # noqa: SIM905
WIDTH = 16


def write_model(folder: Path) -> Path:
    """Each token's vector is noise, plus a direction for its subject."""
    words = ["[UNK]", "[CLS]", "[SEP]", *FILLER, *SUBJECTS["animal"], *SUBJECTS["fruit"]]
    table = np.random.default_rng(0).normal(0, 0.1, (len(words), WIDTH)).astype(np.float32)
    for axis, members in enumerate(SUBJECTS.values()):
        table[[words.index(word) for word in members], axis] += 1
    graph = helper.make_graph(
        [helper.make_node("Gather", ["table", "input_ids"], ["states"])],
        "encoder",
        [helper.make_tensor_value_info("input_ids", TensorProto.INT64, ["texts", "tokens"])],
        [helper.make_tensor_value_info("states", TensorProto.FLOAT, ["texts", "tokens", WIDTH])],
        [numpy_helper.from_array(table, "table")],
    )
    model = helper.make_model(graph, ir_version=8, opset_imports=[helper.make_opsetid("", 13)])
    pieces = {"unk_token": "[UNK]", "continuing_subword_prefix": "##", "max_input_chars_per_word": 100}
    tokenizer = {
        "version": "1.0",
        "added_tokens": [],
        "normalizer": {"type": "Lowercase"},
        "pre_tokenizer": {"type": "BertPreTokenizer"},
        "post_processor": {"type": "BertProcessing", "cls": ["[CLS]", 1], "sep": ["[SEP]", 2]},
        "model": {"type": "WordPiece", "vocab": {word: at for at, word in enumerate(words)}, **pieces},
    }
    (folder / "onnx").mkdir(parents=True)
    (folder / "onnx" / "model_quantized.onnx").write_bytes(model.SerializeToString())
    (folder / "tokenizer.json").write_text(json.dumps(tokenizer), encoding="utf-8")
    return folder


def fill_hub_cache(cache: Path) -> None:
    """As if the default model had been downloaded."""
    write_model(cache / f"models--{DEFAULT_MODEL.replace('/', '--')}" / "snapshots" / DEFAULT_REVISION)
