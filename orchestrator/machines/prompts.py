"""A card becomes a prompt, and a reply becomes an opinion."""

import json
import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from importlib.resources import files
from math import exp
from pathlib import Path

from jinja2 import Environment, StrictUndefined

from orchestrator.digests import digest_of
from orchestrator.errors import InputError
from orchestrator.hits.cards import Card, Code, PairCard, TextCard, choices_of
from orchestrator.images import ImageFile
from orchestrator.questions import Json, Opinion

YES_NO = {"yes": 1, "no": 0}
FRAMING_TOKENS = 256  # the most that a server's chat template is taken to add
IMAGE_TOKENS, MOST_IMAGE_TOKENS = 1_000, 50_000
BYTES_PER_TOKEN = 4  # as a rule; a token is never less than a byte
WRAPPING = " \t\r\n\"'`*“”.!"

Alternatives = Sequence[tuple[str, float]]  # for a reply's first token, each with its log-probability


@dataclass(frozen=True)
class Prompt:
    system: str
    user: str
    answers: Mapping[str, Json]  # by the label that the model is to give
    image: ImageFile | None = None

    @property
    def response_format(self) -> Json:
        """Small models answer in sentences, unless their server holds them to the classes."""
        answer = {"answer": {"type": "string", "enum": list(self.answers)}}
        schema = {"type": "object", "properties": answer, "required": ["answer"], "additionalProperties": False}
        return {"type": "json_schema", "json_schema": {"name": "label", "strict": True, "schema": schema}}

    @property
    def most_tokens(self) -> tuple[int, int]:
        """In and out, whatever the tokenizer."""
        longest = max(len(label.encode()) for label in self.answers)
        return self._bytes + FRAMING_TOKENS + MOST_IMAGE_TOKENS * bool(self.image), longest + 24

    @property
    def usual_tokens(self) -> tuple[int, int]:
        return self._bytes // BYTES_PER_TOKEN + IMAGE_TOKENS * bool(self.image), 8

    @property
    def _bytes(self) -> int:
        return len((self.system + self.user + json.dumps(self.response_format)).encode())

    def read(self, reply: str, alternatives: Alternatives = ()) -> Opinion | None:
        """A reply counts only if it is one class and no more, apart from case, quotation marks and a full stop."""
        exact = [label for label in self.answers if label == reply.strip()]
        found = exact or [label for label in self.answers if _plain(label) == _plain(reply)]
        return Opinion(self.answers[found[0]], self._probability(found[0], alternatives)) if len(found) == 1 else None

    def _probability(self, label: str, alternatives: Alternatives) -> float | None:
        """Its share among the first tokens that begin a class. None if its own may begin another class too."""
        chances = defaultdict[tuple[str, ...], float](float)
        for token, logprob in alternatives:
            if begun := tuple(
                each for each in self.answers if _plain(token) and _plain(each).startswith(_plain(token))
            ):
                chances[begun] += exp(min(0, logprob))
        own = chances[(label,)]
        shared = sum(chance for begun, chance in chances.items() if label in begun) - own
        return own / sum(chances.values()) if own > shared and len(alternatives) > 1 else None


class Prompts:
    """`path` is the owner's own template, whose blocks take the place of ours. A fault is an InputError."""

    def __init__(self, instructions: str, path: Path | None = None) -> None:
        self._instructions, self._path = instructions.strip(), path
        jinja = Environment(undefined=StrictUndefined, trim_blocks=True)
        jinja.filters["data"] = _data
        try:
            own = jinja.from_string(path.read_text(encoding="utf-8-sig")).blocks if path else {}
        except Exception as error:
            raise self._fault(error) from error
        if path and not own.keys() & {"system", "user"}:
            raise InputError(f"{path}: put the prompt in {{% block system %}} or {{% block user %}}.")
        self._template = jinja.from_string((files("hit_templates") / "prompt.txt").read_text(encoding="utf-8"))
        self._blocks = self._template.blocks | own

    def render(self, card: Card) -> Prompt:
        codes = choices[0].codes if (choices := choices_of(card)) else [*map(Code, YES_NO)]
        answers = {code.label: code.label for code in codes} if choices else YES_NO
        values = {"instructions": self._instructions, "codes": codes, **shown(card)}
        try:
            system, user = (
                "".join(self._blocks[name](self._template.new_context(values))).strip() for name in ("system", "user")
            )
        except Exception as error:  # a template can raise anything
            raise self._fault(error) from error
        return Prompt(system, user, answers, card.image if isinstance(card, TextCard) else None)

    def _fault(self, error: Exception) -> InputError:
        line = f", line {error.lineno}" if hasattr(error, "lineno") else ""
        return InputError(f"{self._path}{line}: {error}. Correct the prompt's template.")


def shown(card: Card) -> dict[str, Json]:
    """All that a worker would read of the data, and no more."""
    if isinstance(card, PairCard):
        sides = {"first record": 1, "second record": 2}
        item = {side: {row[0]: row[at] for row in card.rows if row[at]} for side, at in sides.items()}
        return {"question": card.prompt, "item": item}
    assert isinstance(card, TextCard)
    marked = {"highlighted": [card.text[start:end] for start, end in card.marks]} if card.marks else {}
    return {"question": card.prompt, "item": {"text": card.text, **marked}}


def digest(card: Card) -> str:
    image = card.image.name if isinstance(card, TextCard) and card.image else ""
    labels = [code.label for choice in choices_of(card) for code in choice.codes]
    return digest_of([json.dumps([shown(card), image, sorted(labels)])])[:16]


def _data(value: Json) -> str:
    """JSON in which no text can pass for a chat template's control token, such as <|im_end|> or [INST]."""
    text = json.dumps(value, ensure_ascii=False)
    return re.sub(r"<(?=\S)|\[(?=/?[A-Z_]+\])", lambda found: f"\\u{ord(found[0]):04x}", text)


def _plain(text: str) -> str:
    return " ".join(text.strip(WRAPPING).casefold().split())
