"""What the report shows of one variable's classes, taken from a label job's exports."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from orchestrator.questions import CANT_TELL, Json
from orchestrator.sheets import Sheet


@dataclass(frozen=True)
class Matrix:
    """A confusion matrix. Rows are what is taken as right."""

    classes: Sequence[Json]
    cells: Counter[tuple[Json, Json]]

    @property
    def columns(self) -> list[Json]:
        return list(dict.fromkeys([*self.classes, *(said for _, said in self.cells if said == CANT_TELL)]))

    @property
    def mistakes(self) -> list[tuple[Json, Json, int]]:
        return [(right, said, count) for (right, said), count in self.cells.most_common() if right != said]

    def total(self, right: Json) -> int:
        return sum(self.cells[right, said] for said in self.columns)


@dataclass(frozen=True)
class Classes:
    variable: str
    shares: Sequence[Mapping[str, Json]]
    checked: Matrix  # the owner's sample against the predictions
    answers: Matrix  # the result against workers' answers
    confusing: Sequence[Mapping[str, Json]]

    @classmethod
    def of(cls, variable: str, classes: Sequence[Json], sheets: Mapping[str, Sheet]) -> "Classes":
        shares, reviewed, answers, confusing = (
            list(sheets[name].records()) if name in sheets else []
            for name in ("shares.csv", "reviewed.csv", "confusion.csv", "confusing.csv")
        )
        checked = Counter((row["label"], row["predicted"]) for row in reviewed if row["sampling_probability"])
        said = Counter({(row["label"], row["answer"]): row["answers"] for row in answers})
        return cls(variable, shares[: len(classes)], Matrix(classes, checked), Matrix(classes, said), confusing)
