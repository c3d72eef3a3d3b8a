"""The screening test: questions with known answers, in the form that the marketplace marks by itself."""

from collections.abc import Sequence
from html import escape

from orchestrator.hits.cards import FactCard, PairCard, TextCard, TupleCard
from orchestrator.hits.documents import document, legal, narrow
from orchestrator.hits.highlighting import CELL_LIMIT
from orchestrator.images import ImageFile

_VERSION = "2005-10-01"


def screening_test(instructions: str, items: Sequence[tuple[str, TupleCard, int]]) -> tuple[str, str]:
    """The QuestionForm and its AnswerKey, which scores 0 to 100. An item is a field, a card and 1 or 0."""
    overview = _tag("Overview", *map(_text, instructions.strip().splitlines())) if instructions.strip() else ""
    form = overview + "".join(_question(field, card) for field, card, _ in items)
    key = "".join(_scoring(field, right) for field, _, right in items) + _tag(
        "QualificationValueMapping", _tag("PercentageMapping", _tag("MaximumSummedScore", len(items)))
    )
    return document("QuestionForm", _VERSION, form), document("AnswerKey", _VERSION, key)


def _question(field: str, card: TupleCard) -> str:
    choices = [
        _tag("Selection", _tag("SelectionIdentifier", value), _text(label)) for value, label in ((1, "Yes"), (0, "No"))
    ]
    return _tag(
        "Question",
        _tag("QuestionIdentifier", field),
        _tag("IsRequired", "true"),
        _tag("QuestionContent", _text(card.prompt, "Title"), *_content(card)),
        _tag(
            "AnswerSpecification",
            _tag("SelectionAnswer", _tag("StyleSuggestion", "radiobutton"), _tag("Selections", *choices)),
        ),
    )


def _scoring(field: str, right: int) -> str:
    option = _tag("AnswerOption", _tag("SelectionIdentifier", right), _tag("AnswerScore", 1))
    return _tag("Question", _tag("QuestionIdentifier", field), option)


def _content(card: TupleCard) -> list[str]:
    """A card as titles and plain text, which is all that a QuestionForm is sure to show."""
    match card:
        case PairCard():
            return [
                _text("Record A", "Title"),
                *_record([(heading, left) for heading, left, _ in card.rows]),
                _text("Record B", "Title"),
                *_record([(heading, right) for heading, _, right in card.rows]),
            ]
        case FactCard():
            return _record(card.rows)
        case TextCard():
            return [*([_image(card.image)] if card.image else []), *([_text(card.text)] if card.text else [])]


def _image(image: ImageFile) -> str:
    kind = _tag("MimeType", _tag("Type", "image"), _tag("SubType", "jpeg"))
    return _tag("Binary", kind, _tag("DataURL", image.src), _tag("AltText", "The image to judge"))


def _record(rows: Sequence[tuple[str, str]]) -> list[str]:
    """A line for each field."""
    return [
        _text(f"{heading}: {value[:CELL_LIMIT]}{'…' if len(value) > CELL_LIMIT else ''}")
        for heading, value in rows
        if value
    ]


def _text(text: str, tag: str = "Text") -> str:
    return _tag(tag, narrow(escape(legal(text), quote=False)))


def _tag(name: str, *children: object) -> str:
    return f"<{name}>{''.join(map(str, children))}</{name}>"
