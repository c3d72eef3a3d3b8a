"""The paper's running example: five products, their ten pairs and four blocking rules."""

from dataclasses import dataclass, field

import numpy as np
from scipy.sparse import csr_array

from orchestrator.engines.crowdgame.problem import Rules
from orchestrator.questions import Question

PRODUCTS = [
    "Sony VAIO Silver Laptop",
    "Apple Pro Black Notebook",
    "Apple MacBook Pro Silver Laptop",
    "Apple 8GB Silver 4G iPod",
    "MacBook Pro Notebook Silver",
]
LEFT, RIGHT = np.triu_indices(len(PRODUCTS), 1)
TRUTH = np.isin(np.arange(1, 11), [5, 7, 9]).astype(int)
COVERS = {"apple vs sony": [1, 2, 3], "macbook vs vaio": [2, 4], "black vs silver": [1, 5, 6, 7]}
COVERS["laptop vs notebook"] = [1, 4, 5, 9]


def rules_of(covers, labels=None):
    covers = np.array(covers, bool)
    labels = np.zeros(len(covers), int) if labels is None else np.array(labels)
    return Rules([f"r{at + 1}" for at in range(len(covers))], labels, csr_array(covers))


RULES = rules_of([np.isin(np.arange(1, 11), covered) for covered in COVERS.values()])


@dataclass
class FixedProblem:
    """A problem that is given whole."""

    candidates: Rules
    chance: np.ndarray
    decided: dict = field(default_factory=dict)
    classes = (0, 1)

    @property
    def size(self):
        return len(self.chance)

    @property
    def known(self):
        return np.array([self.decided.get(at, -1) for at in range(self.size)])

    def question(self, index):
        return Question("tuple", f"e{index + 1}", 10, {"at": index})

    def index(self, question):
        return question.detail.get("at")

    def rules(self, labels):
        return self.candidates

    def guess(self, labels):
        return self.chance

    def infer(self, labels):
        return labels
