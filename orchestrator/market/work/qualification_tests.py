"""Qualification tests: a QuestionForm to show, and an AnswerKey to mark it by."""

from collections.abc import Iterable
from dataclasses import dataclass
from xml.etree.ElementTree import Element

from orchestrator.images import SCHEME
from orchestrator.market.work.documents import integer, malformed, parse

SEVERAL_CHOICES = {"checkbox", "list", "multichooser"}  # the styles that allow more than one selection


@dataclass(frozen=True)
class Block:
    """A piece of a test. Markup is shown as the text that it is."""

    kind: str  # Title, Text, Image or Question
    text: str  # an image's address, or a question's identifier
    content: tuple["Block", ...] = ()
    choices: tuple[tuple[str, str], ...] = ()  # identifier and label; none for free text
    several: bool = False
    required: bool = False


def read_test(xml: str) -> list[Block]:
    blocks: list[Block] = []
    for part in parse(xml, "QuestionForm"):
        blocks += [_question(part)] if part.tag == "Question" else _content(part)
    if not any(block.kind == "Question" for block in blocks):
        raise malformed("the QuestionForm has no Question")
    return blocks


def images_in(xml: str) -> list[str]:
    """The names of those that the market itself holds."""
    addresses = (part.text or "" for part in parse(xml, "QuestionForm").iter("DataURL"))
    return [address.removeprefix(SCHEME) for address in addresses if address.startswith(SCHEME)]


def _question(question: Element) -> Block:
    identifier, answer = _identifier(question), question.find("AnswerSpecification")
    if answer is None or answer.find("FileUploadAnswer") is not None:
        raise malformed(f"question {identifier} needs a SelectionAnswer or a FreeTextAnswer")
    choices = tuple(
        (_identifier(choice, "SelectionIdentifier"), " ".join(block.text for block in _content(choice)))
        for choice in answer.iter("Selection")
    )
    usual_limit = len(choices) if answer.findtext("*/StyleSuggestion") in SEVERAL_CHOICES else 1
    return Block(
        "Question",
        identifier,
        tuple(block for content in question.findall("QuestionContent") for block in _content(content)),
        choices,
        several=integer(answer, "*/MaxSelectionCount", usual_limit) > 1,
        required=question.findtext("IsRequired", "").strip() == "true",
    )


def _content(parent: Element) -> list[Block]:
    kinds = {"Title": "Title", "Text": "Text", "FormattedContent": "Text", "ListItem": "Text", "DataURL": "Image"}
    return [Block(kinds[part.tag], part.text or "") for part in parent.iter() if part.tag in kinds]


def _identifier(parent: Element, tag: str = "QuestionIdentifier") -> str:
    if not (text := parent.findtext(tag, "").strip()):
        raise malformed(f"a {parent.tag} has no {tag}")
    return text


def score(answer_key: str, form: Iterable[tuple[str, str]]) -> int:
    """A question earns the score of the option that has exactly the worker's selections, or its default."""
    key, posted, total = parse(answer_key, "AnswerKey"), list(form), 0
    for question in key.findall("Question"):
        identifier = _identifier(question)
        options = {
            frozenset((choice.text or "").strip() for choice in option.findall("SelectionIdentifier")): integer(
                option, "AnswerScore"
            )
            for option in question.findall("AnswerOption")
        }
        chosen = frozenset(value for name, value in posted if name == identifier)
        total += options.get(chosen, integer(question, "DefaultScore", 0))
    mapping = key.find("QualificationValueMapping/*")
    return total if mapping is None else _mapped(total, mapping)


def _mapped(total: int, mapping: Element) -> int:
    if mapping.tag == "PercentageMapping":
        if (most := integer(mapping, "MaximumSummedScore")) < 1:
            raise malformed("MaximumSummedScore must be at least 1")
        return (200 * total + most) // (2 * most)  # rounded half up
    if mapping.tag == "ScaleMapping":
        try:
            return round(total * float(mapping.findtext("SummedScoreMultiplier", "")))
        except (ValueError, OverflowError):
            raise malformed("ScaleMapping needs a number in SummedScoreMultiplier") from None
    spans = [
        [integer(span, tag) for tag in ("InclusiveLowerBound", "InclusiveUpperBound", "QualificationValue")]
        for span in mapping.findall("SummedScoreRange")
    ]
    otherwise = integer(mapping, "OutOfRangeQualificationValue")
    return next((value for low, high, value in spans if low <= total <= high), otherwise)
