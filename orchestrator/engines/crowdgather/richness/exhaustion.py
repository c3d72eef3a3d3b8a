"""What lists that end early say about a node having nothing left."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from orchestrator.arrays import Floats
from orchestrator.engines.crowdgather.domain import Node
from orchestrator.engines.crowdgather.resolution.entities import EntitySet, Sample, voices
from orchestrator.engines.crowdgather.responses import OWNER

SLACK, SLACK_WEIGHT = 0.15, 4  # the prior share of lists that come back dry though there is more, and its weight
LATEST, USUAL_FILL = 8, 0.7  # lists, and the least share of their rows that a crowd fills while it has more to name
MOST_ODDS = 100  # that there is more, since the number unseen is only an extrapolation


class Exhaustion:
    """A claim that there are no more can close a node. Dry lists only make it likelier that nothing is left."""

    def __init__(self, entity_set: EntitySet) -> None:
        claims = defaultdict(list)
        for sample in entity_set.samples:
            if sample.exhaustive:
                claims[sample.node].append(sample)
        stray = {node for node, made in claims.items() if voices(made) < 2 and _is_sweeping(made[0], entity_set)}
        self.samples = [replace(each, exhaustive=False) if each.node in stray else each for each in entity_set.samples]
        """The entity set's, with no stray claim taken at its word."""
        self.false_claims = {
            node: chance for node, chance in entity_set.false_claim_probabilities().items() if node not in stray
        }
        """For each closed node, the chance that it has more after all."""

        # A dry list ends early with nothing new. Those before a discovery at their node show how often that misleads.
        self.dry: defaultdict[Node, list[Sample]] = defaultdict(list)
        seen: set[int] = set()
        misleading = fruitful = 0
        for sample in self.samples:
            if not seen.issuperset(sample.found):
                seen.update(sample.found)
                misleading += len(self.dry.pop(sample.node, ()))
                fruitful += sample.response.worker != OWNER
            elif len(sample.response.entries) < sample.response.query.k / 2:
                self.dry[sample.node].append(sample)
        self._slack = max(SLACK, (misleading + SLACK * SLACK_WEIGHT) / (misleading + fruitful + SLACK_WEIGHT))

    @property
    def fluency(self) -> float:
        """From 0 to 1: how far the latest lists were filled, bar those that closed a node.

        The model takes a short list for less effort, but people who keep running dry know few of the rest.
        """
        lists = [each.response for each in self.samples if not each.exhaustive and each.response.worker != OWNER]
        filled = [response.typed / response.query.k for response in lists[-LATEST:]]
        return min(1, (sum(filled) + 1) / (len(filled) + 1) / USUAL_FILL)

    def still_open(self, nodes: Sequence[Node], unseen: Floats) -> Floats:
        """The posterior chance that each node has more that this crowd can name, after its latest run of dry lists.

        The prior odds are the number unseen, as under a geometric distribution with that mean.
        """
        likelihood = self._slack ** np.array([voices(self.dry.get(node, [])) for node in nodes])
        odds = unseen.clip(max=MOST_ODDS)
        chances: Floats = likelihood * (odds + 1) / (likelihood * odds + 1)
        return chances


def _is_sweeping(claim: Sample, entity_set: EntitySet) -> bool:
    """Whether it closes the whole domain, or a node where more than a list's worth have been named only once."""
    once = sum(entity_set.entities[at].mentions == 1 for at in claim.excluded)
    return claim.node == entity_set.domain.root or once > claim.response.query.k
