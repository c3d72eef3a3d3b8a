"""Whether the machines were good enough: their labels against the owner's sample, beside the crowd's."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from orchestrator.estimates.proportions import proportion
from orchestrator.jobs.base import Job, Outcome
from orchestrator.questions import CANT_TELL, AnswerLog, Estimate, Json, by_variable

CROWD, RESULT = "One worker's answer", "All combined"


@dataclass(frozen=True)
class MachineRow:
    name: str
    model: str
    labels: int
    file: str = ""  # the name of the one that its labels came from
    cost: str = ""
    prompt: str = ""
    simulated: bool = False


@dataclass(frozen=True)
class Score:
    accuracy: Estimate
    items: int


@dataclass(frozen=True)
class Comparison:
    """One variable's scores, by annotator and then by the owner's label, with None for all labels together."""

    variable: str
    classes: Sequence[Json]
    scores: Mapping[str, Mapping[Json, Score]]

    @property
    def result(self) -> Score:
        return self.scores[RESULT][None]


def compare(job: Job, log: AnswerLog, outcome: Outcome) -> list[Comparison]:
    """Each draw is weighted by the inverse of its chance. The crowd is scored by its first answer."""
    if not (log.machines and "reviewed.csv" in outcome.sheets):
        return []
    answers, find = defaultdict(list), job.questions_by_id(log)
    for answer in log.answers:
        answers[answer.question.key].append(by_variable(answer.value))
    samples: dict[str, dict[str, list[tuple[Json, Json, float]]]] = {}
    for row in outcome.sheets["reviewed.csv"].records():
        if not row["sampling_probability"]:
            continue
        question, variable = find([row[name] for name in job.id_columns]), row.get("variable", "")
        heard = [each[variable] for each in answers[question.key.removeprefix(f"{variable}: ")]]
        said = {name: [each[question].value] for name, each in log.machines.items() if question in each}
        said |= {CROWD: [each for each in heard if each != CANT_TELL][:1], RESULT: [row["predicted"]]}
        sample = samples.setdefault(variable, {name: [] for name in (*log.machines, CROWD, RESULT)})
        for name, values in said.items():
            sample[name] += [(row["label"], value, row["rows"] / row["sampling_probability"]) for value in values]
    return [
        Comparison(
            variable,
            outcome.variables.get(variable, outcome).classes,
            {name: _scores(each) for name, each in sample.items() if each},
        )
        for variable, sample in samples.items()
    ]


def _scores(sample: Sequence[tuple[Json, Json, float]]) -> dict[Json, Score]:
    parts = defaultdict(list)
    for right, said, weight in sample:
        for part in (None, right):
            parts[part].append((said == right, weight))
    return {label: Score(proportion(part), len(part)) for label, part in parts.items()}
