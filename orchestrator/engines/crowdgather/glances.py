"""The question "roughly how many are there in each of these places?", which takes far less time than a list."""

from collections.abc import Sequence
from typing import NamedTuple

from orchestrator.engines.crowdgather.domain import Domain, Node
from orchestrator.questions import AnswerLog, Question

BANDS = ("None", "1 to 4", "5 to 14", "15 to 49", "50 or more")
BAND_STARTS = (1, 5, 15, 50)  # of each but the first

# Assumed, in seconds. A campaign measures its crowd's pace and scales the pay to it.
READING_THE_SCALE = 15
RATING_A_PLACE = 4


class Rating(NamedTuple):
    worker: str
    node: Node
    band: int | None  # None: the worker has no idea


def glance(domain: Domain, nodes: Sequence[Node], serial: str) -> Question:
    key = f"glance {serial}: {'; '.join(map(domain.name, nodes))}"
    seconds = READING_THE_SCALE + RATING_A_PLACE * len(nodes)
    detail = {"nodes": [list(node) for node in nodes], "variables": [str(row + 1) for row in range(len(nodes))]}
    return Question("glance", key, seconds, detail)


def nodes_of(question: Question) -> dict[str, Node]:
    """By the name of each one's row in an answer."""
    return dict(zip(question.detail["variables"], map(tuple, question.detail["nodes"]), strict=True))


def ratings(log: AnswerLog) -> list[Rating]:
    """Anything but a band counts as no idea."""
    bands = {text: band for band, text in enumerate(BANDS)}
    return [
        Rating(answer.worker, node, bands.get(answer.value[row]))
        for answer in log.answers
        if answer.question.kind == "glance"
        for row, node in nodes_of(answer.question).items()
    ]
