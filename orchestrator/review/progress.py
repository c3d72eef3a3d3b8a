"""Whether more labels are worth the owner's time."""

from collections.abc import Mapping
from dataclasses import replace
from itertools import islice
from math import sqrt

from orchestrator.jobs.base import Job, Outcome
from orchestrator.questions import AnswerLog, Estimate
from orchestrator.reports.figures import is_share
from orchestrator.wording import counted

STEP = 50  # labels: those just given, and those that might come next
LITTLE_CHANGE = 0.02  # of the number found
LITTLE_NARROWING = 0.01  # of an interval for a share, at each end


def checked(log: AnswerLog) -> int:
    return sum(each.question in log.final for each in log.sample)


def advice(job: Job, log: AnswerLog, outcome: Outcome) -> str:
    """Says so once the last labels have hardly changed the result, and the next would hardly narrow the intervals."""
    if checked(log) and (newer := log.sample[-1].among.count(0)):
        rows = counted(newer, "row is", "rows are")
        return f"{rows} newer than the sample, and so unchecked. Review more to narrow the intervals."
    if len(log.final) < 2 * STEP or not (now := _decisions(job, outcome)):
        return ""
    earlier = replace(log, final=dict(islice(log.final.items(), len(log.final) - STEP)), sample=())
    changed = len({row[: len(job.id_columns)] for row in now ^ _decisions(job, job.outcome(earlier))})
    if changed > LITTLE_CHANGE * outcome.summary.found:
        return ""
    settled = f"your last {STEP} changed {counted(changed, 'row')}"
    if _narrowing(outcome.summary.estimates, checked(log)) > LITTLE_NARROWING:
        return f"More labels would add little to the result: {settled}. More checking would still narrow the intervals."
    return f"More labels would add little: {settled}, and the next {STEP} would narrow no interval by much."


def _narrowing(estimates: Mapping[str, Estimate], labels: int) -> float:
    """An interval's width falls with the root of the sample's size."""
    widest = max((each.upper - each.low for name, each in estimates.items() if is_share(name)), default=1)
    return widest / 2 * (1 - sqrt(labels / (labels + STEP)))


def _decisions(job: Job, outcome: Outcome) -> set[tuple[object, ...]]:
    if not (sheet := outcome.sheets.get("labels.csv") or outcome.sheets.get("matches.csv")):
        return set()
    places = [sheet.columns.index(name) for name in (*job.id_columns, "label") if name in sheet.columns]
    return {tuple(row[at] for at in places) for row in sheet.rows}
