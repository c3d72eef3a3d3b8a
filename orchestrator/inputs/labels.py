"""When two labels from another tool are the same answer, and when one is no answer."""

import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Sequence

from orchestrator.inputs.cells import FLAGS, NO_VALUE, number

MISSING = frozenset({"NA", "NaN", "nan", "NULL", "null", "#N/A", "<NA>", "\\N"})  # as programs write it

_IDLE_ENDING = re.compile(r"(?<=\d)[.,]0$|(?<=\w)\.$")
_BETWEEN_CHOICES = re.compile(r"[#|;]|,(?!\d)|(?<!\d),")


def spelling(name: str) -> str:
    """What is left of a name whatever its case and spacing, or however a spreadsheet writes the number."""
    name = " ".join(unicodedata.normalize("NFKC", name).casefold().replace("’", "'").split())
    return name if (value := number(name)) is None else f"{value:.15g}"


def one_spelling(labels: Sequence[str]) -> list[str]:
    """`Yes.` and `yes`, `1` and `1.0`, or `a#b` and `b#a` become whichever is commoner. `a` and `A` stay apart."""
    counts = Counter(labels)
    spelling = dict.fromkeys(_no_answers(counts), "")
    given = [label for label, _ in counts.most_common() if label not in spelling]
    yes_or_no = all(label.casefold() in FLAGS for label in given)
    keys = [_IDLE_ENDING.sub("", " ".join(unicodedata.normalize("NFKC", label).split())) for label in given]
    keys = [key.casefold() if len(key) > 1 or yes_or_no else key for key in keys]
    choices = [tuple(sorted(part.strip(" []'\"") for part in _parts(key))) for key in keys]
    ranking = len(set(choices)) == 1 and "#" not in keys[0]  # everyone gives the same things, in their own order
    commonest: dict[object, str] = {}
    for label, key, chosen in zip(given, keys, choices, strict=True):
        spelling[label] = commonest.setdefault(key if ranking or len(chosen) == 1 else chosen, label)
    return [spelling[label] for label in labels]


def one_form(names: Sequence[str]) -> list[str]:
    """Names that differ only in Unicode form or letter width become whichever is commoner."""
    plain = {name: unicodedata.normalize("NFKC", name) for name, _ in Counter(names).most_common()}
    commonest = {key: name for name, key in reversed(plain.items())}
    return list(names) if len(commonest) == len(plain) else [commonest[plain[name]] for name in names]


def _parts(label: str) -> list[str]:
    """Label Studio wraps several choices in an object."""
    return _BETWEEN_CHOICES.split(re.sub(r"""^\{["']?choices["']?: ?(.*)\}$""", r"\1", label))


def _no_answers(labels: Collection[str]) -> set[str]:
    """Among numbers, any word for nothing. Among words, only a program's: `None` and `N/A` may be classes."""
    nothing = {label for label in labels if label in MISSING or label.casefold() in NO_VALUE or label in ("", ".")}
    others = [label for label in labels if label not in nothing]
    if others and all(number(label.replace(",", ".")) is not None for label in others):
        return nothing
    codes = any(re.fullmatch("[A-Z]{2}", label) and label not in ("NO", "OK") for label in others)  # EU, NA, SA
    return {"", *(MISSING - {"NA"} if codes else MISSING)}
