"""The screening test: questions with known answers, in the form that the marketplace marks by itself."""

from collections.abc import Mapping, Sequence
from html import escape

from orchestrator.hits.cards import FactCard, PairCard, TextCard, TupleCard, choices_of
from orchestrator.hits.forms import choice_name
from orchestrator.hits.highlighting import CELL_LIMIT
from orchestrator.images import ImageFile
from orchestrator.mturk_formats import document, legal, narrow
from orchestrator.questions import Json, by_variable


def screening_test(instructions: str, items: Sequence[tuple[str, TupleCard, Json]]) -> tuple[str, str]:
    """The QuestionForm and its AnswerKey, which scores 0 to 100. An item is a field, a card and its answer."""
    lines = [*instructions.strip().splitlines(), *(_definitions(items[0][1]) if items else ())]
    form = _tag("Overview", *map(_text, lines)) if lines else ""
    form += "".join(question for field, card, _ in items for question in _questions(field, card))
    scored = [
        _scoring(choice_name(field, name), each)
        for field, _, right in items
        for name, each in by_variable(right).items()
    ]
    key = "".join(scored) + _tag(
        "QualificationValueMapping", _tag("PercentageMapping", _tag("MaximumSummedScore", len(scored)))
    )
    return document("QuestionForm", form), document("AnswerKey", key)


def _definitions(card: TupleCard) -> list[str]:
    return [
        " ".join([f"{choice.variable} {code.label}:".strip(), code.definition, *map("“{}”".format, code.examples)])
        for choice in choices_of(card)
        for code in choice.codes
        if code.definition or code.examples
    ]


def _questions(field: str, card: TupleCard) -> list[str]:
    """One for each variable. The item is shown with the first."""
    content = [_text(card.prompt, "Title"), *_content(card)]
    return [
        _question(
            choice_name(field, choice.variable),
            content * (at == 0) + [_text(choice.question, "Title")] * bool(choice.question),
            {code.label: code.label for code in choice.codes},
        )
        for at, choice in enumerate(choices_of(card))
    ] or [_question(field, content, {"1": "Yes", "0": "No"})]


def _question(field: str, content: Sequence[str], labels: Mapping[str, str]) -> str:
    choices = [_tag("Selection", _text(value, "SelectionIdentifier"), _text(label)) for value, label in labels.items()]
    return _tag(
        "Question",
        _tag("QuestionIdentifier", field),
        _tag("IsRequired", "true"),
        _tag("QuestionContent", *content),
        _tag(
            "AnswerSpecification",
            _tag("SelectionAnswer", _tag("StyleSuggestion", "radiobutton"), _tag("Selections", *choices)),
        ),
    )


def _scoring(field: str, right: Json) -> str:
    option = _tag("AnswerOption", _text(str(right), "SelectionIdentifier"), _tag("AnswerScore", 1))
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
