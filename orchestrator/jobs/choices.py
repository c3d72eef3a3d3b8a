"""Labels as they are written in a sheet."""

from orchestrator.errors import InputError
from orchestrator.inputs.cells import FLAGS, number
from orchestrator.jobs.base import Job
from orchestrator.questions import Json, Question


def answer_of(job: Job, question: Question, label: object) -> Json:
    """The answer that a label stands for, however people and spreadsheets spell it."""
    choices, typed = job.choices(question), str(label).strip().casefold()
    value = number(typed)
    for spelling in (typed, str(FLAGS.get(typed)), "" if value is None else f"{value:g}"):
        for name, answer in choices.items():
            if name.casefold() == spelling:
                return answer
    allowed = "1 or 0, or yes or no" if choices.keys() == {"0", "1"} else f"one of {', '.join(choices)}"
    raise InputError(f"the label is {str(label)!r}. Write {allowed}, or leave it blank.")
