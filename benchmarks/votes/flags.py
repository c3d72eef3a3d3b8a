"""Whom the flags catch: in a simulated crowd with known spammers, and among the recorded workers."""

from pathlib import Path

import numpy as np

from benchmarks.results import arguments, spread, table
from benchmarks.votes.crowd_fit import recorded
from orchestrator.questions import Answer, AnswerLog, Question
from orchestrator.votes.quality import assess

SEEDS = range(10)
SPAMMERS = {"random": 0.5, "always yes": 1.0, "always no": 0.0}  # their chances of yes
EACH_SPAMMER, HONEST = 6, 42  # 30% spammers
QUESTIONS = 6000  # about 300 answers from each worker
BY_ANSWER = 100
REVIEW_EVERY = 20  # questions: about one more answer from each worker


def simulate(seed: int) -> tuple[list[Answer], dict[str, int], dict[str, str]]:
    """The answers, the gold, and what each worker really is."""
    rng = np.random.default_rng(seed)
    kinds = [kind for kind in SPAMMERS for _ in range(EACH_SPAMMER)] + ["honest"] * HONEST
    accuracy = rng.uniform(0.80, 0.98, len(kinds))
    answers, gold = [], {}
    for number in range(QUESTIONS):
        question, truth = Question("tuple", str(number), 6), int(rng.random() < 0.3)
        if rng.random() < 0.1:
            gold[question.key] = truth
        for at in rng.choice(len(kinds), 3, replace=False):
            yes = SPAMMERS.get(kinds[at], accuracy[at] if truth else 1 - accuracy[at])
            answers.append(Answer(question, str(at), int(rng.random() < yes), 1, 6 * rng.lognormal(0, 0.4)))
    return answers, gold, {str(at): kind for at, kind in enumerate(kinds)}


def caught(seed: int) -> dict[str, float]:
    """The share of each kind of spammer flagged in time, and of honest workers flagged at any review."""
    answers, gold, kinds = simulate(seed)
    flagged = set()
    for end in range(3 * REVIEW_EVERY, len(answers) + 1, 3 * REVIEW_EVERY):
        for quality in assess(AnswerLog(answers[:end]), gold, {}):
            if quality.flags and (quality.answers <= BY_ANSWER or kinds[quality.worker] == "honest"):
                flagged.add(quality.worker)
    groups = {kind: [kind] for kind in SPAMMERS} | {"all spammers": list(SPAMMERS), "honest": ["honest"]}
    return {
        name: 100 * np.mean([worker in flagged for worker, kind in kinds.items() if kind in members])
        for name, members in groups.items()
    }


def among_recorded(data: Path) -> str:
    study = recorded(data)
    annotations, counts = study.annotations, study.confusion()
    answers = [
        Answer(Question("tuple", str(item), 6), study.workers[worker], label, 1)
        for item, worker, label in np.transpose([annotations.item, annotations.worker, annotations.label]).tolist()
    ]
    flagged = {each.worker: each for each in assess(AnswerLog(answers), {}, {}) if each.flags}

    def row(name: str, flags: str, count: np.ndarray) -> list[str]:
        no, yes = (f"{count[truth, truth]:,} of {count[truth].sum():,}" for truth in (0, 1))
        return [name, flags, f"{count.sum():,}", f"{count.trace() / count.sum():.2f}", yes, no]

    rows = [row(name, ", ".join(each.flags), counts[study.workers.index(name)]) for name, each in flagged.items()]
    others = counts[[name not in flagged for name in study.workers]]
    rows.append(row(f"the other {len(others)}", "none", others.sum(0)))
    return table(["Worker", "Flags", "Answers", "True accuracy", "Matches right", "Non-matches right"], rows)


def main() -> None:
    options = arguments(__doc__).parse_args()
    runs = [caught(seed) for seed in SEEDS]
    rows = [(name, spread([run[name] for run in runs], 1)) for name in runs[0]]
    section = f"""## Flags

`python -m benchmarks.votes.flags --data DIR`. A simulated crowd of 60: 30% spammers at an honest pace, and honest
workers 80-98% accurate. 30% of questions are true, 10% are gold, and each gets three answers. The log is
reviewed every {REVIEW_EVERY} questions, up to {QUESTIONS:,}, over {len(SEEDS)} seeds. A spammer counts if flagged
by their {BY_ANSWER}th answer (the aim is 90%), and an honest worker if ever flagged (the aim is under 2%).

{table(["Workers", "Flagged, %"], rows)}

The recorded Abt-Buy crowd, with no gold and no model. 12% of its pairs match, so always saying no scores 0.88.

{among_recorded(options.data)}"""
    print(section)


if __name__ == "__main__":
    main()
