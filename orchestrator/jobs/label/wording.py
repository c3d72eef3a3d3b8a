"""A labelling rule as workers see it: a statement, and the marks in its examples."""

from collections.abc import Sequence

from orchestrator.engines.crowdgame.labelling.passages import occurrences
from orchestrator.hits.cards import Statement
from orchestrator.hits.direction import isolated
from orchestrator.hits.highlighting import KEYWORD, Mark, Span
from orchestrator.jobs.label.inputs.items import Items
from orchestrator.jobs.label.inputs.own_rules import is_pattern, pattern_span
from orchestrator.jobs.label.inputs.question import QuestionTemplate
from orchestrator.jobs.label.settings import ROLES

LETTERS = ("X", "Y")  # for the subject and the object
LONGEST_QUOTE = 80  # characters


def statement(
    rule: str, label: int | str, question: QuestionTemplate, items: Items, examples: Sequence[int]
) -> Statement:
    """A pattern is never shown. The words that it finds in the examples stand for it."""
    if is_pattern(rule):
        quotes = list(dict.fromkeys(filter(None, (_quote(rule, items, at) for at in examples))))
        condition = "has wording like " + " or ".join(f"“{quote}”" for quote in quotes) if quotes else "is like these"
    else:
        quotes = [isolated(rule)]
        condition = f"has “{quotes[0]}”" + (" near X or Y" if items.relation else "")
    asked = question.render(text="the text", **dict(zip(ROLES, LETTERS, strict=True)))
    letters = LETTERS if items.relation else ()
    outcomes, outcome = (
        (("something else", f"“{isolated(label)}”"), 1) if isinstance(label, str) else (("No", "Yes"), label)
    )
    return Statement(f"When a text {condition}", "the answer is", outcomes, outcome, quotes, asked, letters)


def marks(rule: str, items: Items, at: int) -> list[Mark]:
    """Each mention with its letter, and the rule's words around them."""
    names = _names(items, at)
    start, end = _span(rule, items, at)
    cuts = [start, *(min(max(cut, start), end) for name in names for cut in name[:2]), end]
    return [
        *names,
        *((first, last, KEYWORD) for first, last in zip(cuts[::2], cuts[1::2], strict=True) if first < last),
    ]


def _names(items: Items, at: int) -> list[tuple[int, int, str]]:
    spans = items.mentions[at].tolist()
    return sorted((start, end, letter) for (start, end), letter in zip(spans, LETTERS, strict=False))


def _span(rule: str, items: Items, at: int) -> Span:
    """Of a keyword's occurrences, the nearest to a mention that is not part of one."""
    if is_pattern(rule):
        return pattern_span(rule, items, at)

    def distance(span: Span) -> tuple[bool, int]:
        gap = min((max(start - span[1], span[0] - end) for start, end, _ in _names(items, at)), default=0)
        return gap < 0, gap

    return min(occurrences(rule, items.texts[at]), key=distance, default=(0, 0))


def _quote(rule: str, items: Items, at: int) -> str:
    start, end = _span(rule, items, at)
    found = items.texts[at][:end]
    for first, last, letter in reversed(_names(items, at)):
        if start <= first and last <= end:
            found = found[:first] + letter + found[last:]
    found = " ".join(found[start:].split())
    return isolated(
        found if len(found) <= LONGEST_QUOTE else f"{found[: LONGEST_QUOTE // 2]} … {found[-LONGEST_QUOTE // 2 :]}"
    )
