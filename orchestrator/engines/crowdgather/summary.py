"""The figures that `status` shows: what was found, what remains, and what the next $10 would bring."""

from orchestrator.engines.crowdgather.adaptive.gains import ExpectedGains
from orchestrator.engines.crowdgather.adaptive.planner import Planner
from orchestrator.engines.crowdgather.resolution.entities import EntitySet
from orchestrator.engines.crowdgather.richness.estimate import interval
from orchestrator.questions import Estimate, Prices, Summary

NEXT_CENTS = 1000
NEXT_LOG_VARIANCE = 0.02  # assumed, for the error of the expected gain itself


def summarise(expected_gains: ExpectedGains, prices: Prices) -> Summary:
    entity_set = expected_gains.richness.entity_set
    found = sum(not entity.known for entity in entity_set.entities)
    confirmed = sum(entity.confirmed and not entity.known for entity in entity_set.entities)
    headline = f"{found:,} entities, {confirmed:,} of them confirmed"
    if known := len(entity_set.entities) - found:
        headline += f", besides the {known:,} known"
    whole, *tops = expected_gains.richness.parts
    breakdown = {f"{top.column}: {top.value}": top.remaining for top in tops}
    gain = sum(choice.gain for choice in Planner(expected_gains, prices).choices(NEXT_CENTS))
    estimates: dict[str, Estimate] = {
        "remaining": whole.remaining,
        "next_10": interval(min(gain, whole.remaining.value), NEXT_LOG_VARIANCE),
    }
    return Summary(headline, found, estimates, breakdown, _notes(entity_set))


def _notes(entity_set: EntitySet) -> list[str]:
    notes = ["What remains counts only entities that this crowd could name."]
    if not any(entity.mentions > 1 for entity in entity_set.entities):
        notes.append("Nothing has been named twice yet, so that figure is little more than a guess.")
    if entity_set.doubtful:
        notes.append(f"{len(entity_set.doubtful):,} names are left out as doubtful; see doubtful.csv.")
    return notes
