"""How long votes take: in a round, and on a million answers from file to file."""

import os
import subprocess
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from time import perf_counter, process_time
from timeit import repeat

import numpy as np

from benchmarks.results import table
from benchmarks.votes.sets import Shape
from orchestrator.questions import Answer, AnswerLog, Question
from orchestrator.votes.annotations import Annotations
from orchestrator.votes.quality import assess
from orchestrator.votes.weighted import weighted

MILLIONS = (Shape(335_000, 2000, 3, 2, "perceiving"), Shape(201_000, 20_000, 5, 5, "perceiving"))
CAMPAIGN = Shape(2000, 50, 1, 2, "perceiving")


def cpu_seconds(work: Callable[[], object], runs: int = 3) -> float:
    return min(repeat(work, timer=process_time, number=1, repeat=runs))


def from_file_to_file(annotations: Annotations) -> list[str]:
    """The command's wall time, CPU time and peak memory."""
    with tempfile.TemporaryDirectory() as folder:
        answers, columns = Path(folder, "answers.csv"), [annotations.item, annotations.worker, annotations.label]
        np.savetxt(answers, np.transpose(columns), "t%d,w%d,%d", header="task,worker,label", comments="")
        start = perf_counter()
        command = [sys.executable, "-m", "orchestrator", "aggregate", answers, "--out", f"{folder}/labels.csv"]
        _, status, usage = os.wait4(subprocess.Popen(command).pid, 0)
        wall = perf_counter() - start
    if status:
        raise SystemExit("aggregate failed")
    return [f"{wall:.1f}", f"{usage.ru_utime + usage.ru_stime:.1f}", f"{usage.ru_maxrss / 1024:,.0f}"]


def log_of(annotations: Annotations) -> AnswerLog:
    questions = [Question("tuple", str(item), 6) for item in range(annotations.items)]
    said = zip(annotations.item.tolist(), annotations.worker.tolist(), annotations.label.tolist(), strict=True)
    return AnswerLog([Answer(questions[item], str(worker), label, 1, 6) for item, worker, label in said])


def main() -> None:
    large = [shape.generate(0).annotations for shape in MILLIONS]
    rows = [(f"{len(each.item):,}", each.classes, *from_file_to_file(each)) for each in large]
    prior = np.random.default_rng(0).dirichlet([1, 1], CAMPAIGN.items)
    in_a_round = cpu_seconds(partial(weighted, CAMPAIGN.generate(0).annotations, prior))
    assessing = cpu_seconds(partial(assess, log_of(large[0]), {}, {}), runs=1)
    section = f"""## The speed of votes

`python -m benchmarks.votes.speed`, on {os.cpu_count()} cores.
`orchestrator aggregate` on generated answers, from file to file:

{table(["Answers", "Classes", "Wall time, s", "CPU time, s", "Peak memory, MB"], rows)}

A weighted vote on {CAMPAIGN.items:,} answers with a prior takes {1000 * in_a_round:.0f} ms of CPU time. Assessing
the workers behind a million answers takes {assessing:.1f} s."""
    print(section)


if __name__ == "__main__":
    main()
