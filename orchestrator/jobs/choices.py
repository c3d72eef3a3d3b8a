"""Labels as they are written in a sheet."""

from functools import lru_cache

from orchestrator.errors import InputError
from orchestrator.inputs.cells import FLAGS
from orchestrator.inputs.labels import spelling
from orchestrator.jobs.base import Job
from orchestrator.questions import Json, Question

_spelling = lru_cache(maxsize=4096)(spelling)


def answer_of(job: Job, question: Question, label: object) -> Json:
    """The answer that a label stands for, however people and spreadsheets spell it."""
    choices, typed = job.choices(question), _spelling(str(label))
    for wanted in (typed, str(FLAGS.get(typed))):
        for name, answer in choices.items():
            if _spelling(name) == wanted:
                return answer
    allowed = "1 or 0, or yes or no" if choices.keys() == {"0", "1"} else f"one of {', '.join(choices)}"
    raise InputError(f"the label is {str(label)!r}. Write {allowed}, or leave it blank.")
