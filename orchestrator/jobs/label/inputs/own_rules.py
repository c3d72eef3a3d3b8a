"""The user's own candidate rules: keywords, and patterns between slashes."""

import time
from dataclasses import dataclass
from math import prod
from pathlib import Path

import numpy as np
import regex
from scipy.sparse import csr_array

from orchestrator.engines.crowdgame.labelling.passages import tokens
from orchestrator.errors import InputError
from orchestrator.hits.highlighting import Span
from orchestrator.jobs.label.inputs.codebook import labelled
from orchestrator.jobs.label.inputs.items import Items
from orchestrator.jobs.label.settings import ROLES

MAX_RULES = 5_000
MAX_PATTERN = 500  # characters
MAX_REPEATS = 100_000  # the product of a pattern's least counts, which are written out in memory when it is compiled
# A pattern may use this much processor time, plus so much for each text and each character that it has read.
GRACE_SECONDS, SECONDS_A_TEXT, SECONDS_A_CHARACTER = 1.0, 5e-5, 1e-6

_STAND_INS = ("\ufdd0", "\ufdd1")  # for the subject and the object; Unicode keeps these out of any text


@dataclass(frozen=True)
class OwnRule:
    text: str  # as it is exported
    label: int
    where: str  # the file and the line


def is_pattern(rule: str) -> bool:
    return rule.startswith("/")


def read_rules(items: Items, path: Path | None) -> list[list[OwnRule]]:
    """For each variable."""
    if path is None:
        return [[] for _ in items.variables]
    table = items.read(path, "rule", "label")
    if len(table) > MAX_RULES:
        raise InputError(f"{path} has {len(table):,} rules, and at most {MAX_RULES:,} are accepted. Keep the best.")
    return [
        [
            OwnRule(text if is_pattern(text) else " ".join(tokens(text)), label, f"{path}, line {line}")
            for text, label, line in zip(part.filled("rule"), labels, part.lines, strict=True)
        ]
        for part, labels in labelled(table, items.variables)
    ]


def pattern_covers(rule: OwnRule, items: Items) -> csr_array:
    """One row, of the tuples in which the pattern is found. It is run once, here, so it can't hang a campaign."""
    pattern, found = _compile(rule, items.relation), []
    deadline = time.process_time() + GRACE_SECONDS
    for at in range(len(items.texts)):
        text, _ = _searched(pattern, items, at)
        now = time.process_time()
        deadline = min(deadline, now + GRACE_SECONDS) + SECONDS_A_TEXT + SECONDS_A_CHARACTER * len(text)
        try:
            found.append(pattern.search(text, timeout=max(deadline - now, 0)) is not None)
        except (TimeoutError, MemoryError):
            raise _problem(rule, "takes too long to search for. Avoid a repeat inside or next to another.") from None
    return csr_array(np.array([found]))


def pattern_span(rule: str, items: Items, at: int) -> Span:
    """Where a pattern is found in a tuple that it covers."""
    pattern = _compile(OwnRule(rule, 0, "rules"), items.relation)
    text, mentions = _searched(pattern, items, at)
    found = pattern.search(text)
    start, end = found.span() if found else (0, 0)
    for first, last in mentions:  # each took one character
        start, end = (place + (last - first - 1) * (place > first) for place in (start, end))
    return start, end


def _compile(rule: OwnRule, relation: bool) -> regex.Pattern:
    source = rule.text[1:-1]
    if not source or not rule.text.endswith("/"):
        raise _problem(rule, "needs a slash at both ends, and a regular expression between them.")
    counts = regex.findall(r"\{\s*(\d[\d\s]*)", source)
    if len(source) > MAX_PATTERN or prod(max(1, int("".join(count.split()))) for count in counts) > MAX_REPEATS:
        raise _problem(rule, f"is too large. Keep it under {MAX_PATTERN} characters, and its repeat counts small.")
    for role, mark in zip(ROLES, _STAND_INS, strict=True):
        source, uses = regex.subn(rf"\{{\{{\s*{role}\s*\}}\}}|\{{{role}\}}", mark, source)
        if uses and not relation:
            raise _problem(rule, f"names the {role}, but the items have no subject and object columns.")
    try:
        return regex.compile(source, regex.IGNORECASE | regex.DOTALL)
    except (regex.error, RecursionError, ValueError, KeyError) as error:
        raise _problem(rule, f"is not a valid regular expression: {error}.") from None


def _searched(pattern: regex.Pattern, items: Items, at: int) -> tuple[str, list[Span]]:
    """A tuple's text, with stand-ins for its mentions if the pattern names them, and the spans that they replace."""
    text = items.texts[at]
    if not any(mark in pattern.pattern for mark in _STAND_INS):
        return text, []
    ((start, end), mark), ((later, last), later_mark) = sorted(
        zip(items.mentions[at].tolist(), _STAND_INS, strict=True)
    )
    return f"{text[:start]}{mark}{text[end:later]}{later_mark}{text[max(end, last) :]}", [(start, end), (later, last)]


def _problem(rule: OwnRule, message: str) -> InputError:
    return InputError(f"{rule.where}: the pattern {rule.text[:80]} {message}")
