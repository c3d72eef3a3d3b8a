"""Entity resolution by clustering: each variant joins the entity that its links lead to.

The result is the entity set: the distinct entities, each one's posterior probability of being real, and the
responses restated as samples of them.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import compress, product
from math import inf
from operator import itemgetter

import numpy as np
from scipy.sparse import csr_array
from scipy.special import expit, logit

from orchestrator.arrays import Floats, Ints
from orchestrator.engines.crowdgather.domain import Domain, Node
from orchestrator.engines.crowdgather.queries import Mention, Query
from orchestrator.engines.crowdgather.resolution import merging, trust
from orchestrator.engines.crowdgather.resolution.aliases import Aliases
from orchestrator.engines.crowdgather.resolution.checks import CONFIRMATION_VOTES, Check, CheckVotes
from orchestrator.engines.crowdgather.resolution.variants import Variant, find_variants, visible_error_rate
from orchestrator.engines.crowdgather.responses import OWNER, SEEDS, Entry, Response
from orchestrator.engines.crowdgather.spelling import is_cased
from orchestrator.fields import Field, source_of

# The least chance of being real for a place in the result, and the least until anything has been checked.
ACCEPTANCE, ACCEPTANCE_UNCHECKED = 0.9, 0.5
SEED_STEPS = 20  # of EM
LIKELY_DUPLICATE = 0.35
# To call a worker a fabricator: the entries voted down, and the votes on each, since some checkers always say no.
LEAST_REFUTED, REFUTING_VOTES = 5, 3
FINAL = 30.0  # the evidence of the owner's word, in log-odds, on the worker who named the entity
OMISSIONS, OMISSION_SHARE = 2, 0.1  # unconfirmed entities that a true "there are no more" may leave out, at most
FALSE_CLAIMS, CLAIMS_WEIGHT = 0.15, 4  # the prior share of "there are no more" that is wrong, and its weight


@dataclass(eq=False, slots=True)
class Entity:
    head: Variant  # the one that the others were merged into
    name: str
    entries: list[tuple[int, Entry]] = field(default_factory=list)  # each with the number of its response
    workers: set[str] = field(default_factory=set)
    mentions: int = 0  # the workers' lists that name it
    real: float = 1.0
    upvoted: bool = False  # by the votes on it
    accepted: bool = True
    reviewed: bool = False  # the owner has said whether it is real
    seeded: bool = False  # it is on the starting list, which counts as nobody's word
    checked: Mapping[str, str] = field(default_factory=dict)  # the fields that were shown with it, if it was upvoted
    refuted: tuple[str, ...] = ()  # its sources that were voted down, and gave way to the next
    next_source: str = ""

    @property
    def place(self) -> Node:
        return self.head.place

    @property
    def check(self) -> Check:
        return Check(self.head.mention, None, self.next_source)

    @property
    def known(self) -> bool:
        return OWNER in self.workers

    @property
    def alone(self) -> bool:
        """Whether it rests on one worker's word, or on the starting list."""
        return not self.workers or (len(self.workers) == 1 and not self.head.fixed)

    @property
    def confirmed(self) -> bool:
        if self.reviewed:
            return self.accepted
        return not self.alone or (self.upvoted and self.accepted)

    @property
    def bare_name(self) -> str:
        """Without the fields that identify it."""
        return min((self.name.removesuffix(entry.qualifier) for _, entry in self.entries), key=len)

    @property
    def variants(self) -> list[str]:
        return sorted({entry.mention.name for _, entry in self.entries} - {self.name})

    def value(self, column: str) -> str:
        """A free-text field: the owner's, or else the commonest that was typed."""
        texts = [text for _, entry in self.entries if (text := entry.fields.get(column)) and text not in self.refuted]
        return texts[0] if self.known and texts else _commonest(texts)


@dataclass(frozen=True)
class Sample:
    """A response as a draw from the population. Its entities are numbered as in `EntitySet.entities`."""

    response: Response
    found: Sequence[int]
    excluded: Sequence[int]
    exhaustive: bool = False  # it says that there are no more, and no other response shows that to be wrong

    @property
    def node(self) -> Node:
        return self.response.query.node


def voices(samples: Sequence[Sample]) -> float:
    """A worker who says it again counts for half as much as another would."""
    return (len(samples) + len({sample.response.worker for sample in samples})) / 2


class EntitySet:
    """The accepted `entities`, the `doubtful` ones that are held back, and the `samples` that named them."""

    def __init__(
        self,
        domain: Domain,
        responses: Sequence[Response],
        check_votes: CheckVotes,
        aliases: Aliases,
        fields: Sequence[Field],
    ) -> None:
        """The owner's response and the seeds', if any, come first."""
        self.domain, self.check_votes, self._responses = domain, check_votes, responses
        variants = find_variants(domain, responses, aliases)
        self.error_rate = visible_error_rate(responses, variants)
        self.links = list(merging.misspellings(domain, variants, check_votes, self.error_rate))
        self.links += merging.misplacements(variants, check_votes, self.error_rate)
        everything = self._merge(variants)
        subjects = {check.subject for check in check_votes.questions}
        self._voted = {entity for entity in everything if entity.head.mention in subjects}
        self._claimed = self._claims(everything)
        if source := source_of(fields):
            for entity in self._voted:
                self._replace_refuted_sources(entity, source.name)
        self._final = {
            self.by_mention[each]: real for each, real in check_votes.final.items() if each in self.by_mention
        }
        self.fabricators: dict[str, str] = {}
        """The workers who are found out, each with the reason."""
        self.invention_posteriors = self._fit_inventions()
        """For each worker, the chance of each rate of invention, and the entities that rest on their word."""
        self._fit_seeds([entity for entity in everything if not entity.workers])
        for entity in self._voted:
            if check_votes.evidence(entity.check) > 0:
                entity.checked = check_votes.questions[entity.check].detail["fields"]
        for entity in everything:
            if not entity.workers:  # a seed waits for a worker to supply what it lacks
                entity.accepted &= all(entity.value(each.name) for each in fields if each.needed)
        if check_votes.questions:
            self._hold_back_likely_duplicates(everything)
        for entity, real in self._final.items():
            entity.real, entity.accepted, entity.reviewed = float(real), real, True
        self.entities = [entity for entity in everything if entity.accepted]
        self.doubtful = [entity for entity in everything if not entity.accepted]
        self._number = {entity: at for at, entity in enumerate(self.entities)}
        self.places = domain.array([entity.place for entity in self.entities])

    @cached_property
    def samples(self) -> list[Sample]:
        """To the estimators, the seeds that survive are as good as known."""
        responses = [replace(each, worker=OWNER) if each.worker == SEEDS else each for each in self._responses]
        samples = [
            Sample(response, self._numbers(named), self.excluded(response.query))
            for response, named in zip(responses, self._claimed, strict=True)
        ]
        return [replace(sample, exhaustive=self._uncontradicted(sample)) for sample in samples]

    @cached_property
    def least_fixed(self) -> Ints:
        """For each entity and attribute, the least depth that a finder's query fixed."""
        fixed = np.full(self.places.shape, np.iinfo(np.int64).max)
        for sample in self.samples:
            if sample.response.worker != OWNER:
                fixed[sample.found] = np.minimum(fixed[sample.found], self.domain.depths(sample.node))
        return fixed

    def false_claim_probabilities(self) -> dict[Node, float]:
        """For each node that is said to have no more, the chance that it does."""
        claims = [sample for sample in self.samples if sample.response.no_more]
        claimants = defaultdict(list)
        for sample in claims:
            if sample.exhaustive:
                claimants[sample.node].append(sample)
        refuted = sum(not sample.exhaustive for sample in claims)
        false = max((refuted + CLAIMS_WEIGHT * FALSE_CLAIMS) / (len(claims) + CLAIMS_WEIGHT), FALSE_CLAIMS / 2)
        return {node: false ** voices(made) for node, made in claimants.items()}

    def posteriors(self) -> dict[Check, float]:
        """The posterior probability of yes, for the checks that have votes."""
        chances = {entity.check: entity.real for entity in (*self.entities, *self.doubtful)}
        for link in self.links:
            chances[link.check] = (
                link.probability if link.check.other else (1 - link.probability) * chances.get(link.check, 1)
            )
        return {check: chances[check] for check in self.check_votes.questions if check in chances}

    def excluded(self, query: Query) -> list[int]:
        return self._numbers(self.by_mention[mention] for mention in query.exclude if mention in self.by_mention)

    def mentions(self, numbers: Iterable[int]) -> tuple[Mention, ...]:
        """Those entities, as an exclude list."""
        return tuple(Mention(self.entities[at].name, self.entities[at].place) for at in numbers)

    def typists(self, entity: Entity) -> set[str]:
        return {self._responses[number].worker for number, _ in entity.entries} - {SEEDS}

    def inside(self, nodes: Ints) -> csr_array:
        """A 1 wherever a node (a row) holds an entity (a column)."""
        return self.domain.members(nodes, self.places)

    def _numbers(self, entities: Iterable[Entity]) -> list[int]:
        return [self._number[entity] for entity in dict.fromkeys(entities) if entity in self._number]

    def _uncontradicted(self, sample: Sample) -> bool:
        """Whether a claim that there are no more leaves out nothing that others have named."""
        if not sample.response.no_more:
            return False
        others = set(self.inside(self.domain.array([sample.node])).indices) - {*sample.found, *sample.excluded}
        missed = [self.entities[at] for at in others if self.entities[at].mentions]
        omissions = min(OMISSIONS, OMISSION_SHARE * (len(sample.found) + len(sample.excluded)))
        return len(missed) <= omissions and not any(entity.confirmed for entity in missed)

    def _merge(self, variants: Sequence[Variant]) -> list[Entity]:
        into = {link.variant: link.target for link in self.links if link.merged}
        groups: defaultdict[Variant, list[Variant]] = defaultdict(list)
        for variant in variants:
            chain = [variant]
            while chain[-1] in into and into[chain[-1]] not in chain:
                chain.append(into[chain[-1]])
            groups[chain[-1]].append(variant)
        entities = []
        self.by_mention: dict[Mention, Entity] = {}
        for head, group in groups.items():
            entity = Entity(head, _name(head), head.entries)
            entities.append(entity)
            if len(group) > 1:
                entity.entries = sorted((pair for variant in group for pair in variant.entries), key=itemgetter(0))
            elif len(head.entries) == 1 and not head.given:  # as most are
                self.by_mention[head.mention] = entity
                continue
            for variant in group:
                names, places = zip(*[entry.mention for _, entry in variant.entries], strict=True)
                for pair in product({entity.name, *names}, {variant.place, *places}):
                    self.by_mention[Mention._make(pair)] = entity
        return entities

    def _hold_back_likely_duplicates(self, entities: Sequence[Entity]) -> None:
        """What may well be a copy of another entity, though not surely enough to merge, waits for its votes."""
        chances: defaultdict[Variant, float] = defaultdict(float)
        for link in self.links:
            chances[link.variant] += link.probability
        for entity in entities:
            entity.accepted &= chances[entity.head] < LIKELY_DUPLICATE

    def _claims(self, entities: Sequence[Entity]) -> list[list[Entity]]:
        """What each response names, once each, leaving out misspelled copies from its exclude list.

        A worker who was shown the name in a check may only be repeating it, so it does not rest on their word.
        """
        latest_first = sorted(self.check_votes.shown, key=itemgetter(2), reverse=True)
        told = {(self.by_mention.get(mention), worker): when for mention, worker, when in latest_first}
        claimed: list[list[Entity]] = [[] for _ in self._responses]
        shown = [set(map(self.by_mention.get, response.query.exclude)) for response in self._responses]
        for entity in entities:
            numbers = list(dict(entity.entries))
            for number in [number for number in numbers if entity not in shown[number]] or numbers[:1]:
                claimed[number].append(entity)
                worker, when = self._responses[number].worker, self._responses[number].round
                entity.mentions += worker not in (OWNER, SEEDS)
                if worker == SEEDS:
                    entity.seeded = True
                elif when < told.get((entity, worker), inf) or not (entity.workers or entity.seeded):
                    entity.workers.add(worker)
        return claimed

    def _replace_refuted_sources(self, entity: Entity, source: str) -> None:
        """Move on to the next that was typed, also if the check showed none. A sole author gets no second try."""
        votes = self.check_votes
        while entity.check in votes.questions and len(self.typists(entity)) + entity.seeded > 1:
            shown = entity.next_source or votes.questions[entity.check].detail["fields"].get(source, "")
            voted_down = votes.evidence(entity.check) < 0 and votes.count(entity.check) >= CONFIRMATION_VOTES
            typed = (entry.fields.get(source) for _, entry in entity.entries)
            untried = next((url for url in typed if url and url not in (*entity.refuted, shown)), "")
            if not untried or (shown and not voted_down):
                return
            entity.refuted, entity.next_source = (*entity.refuted, shown), untried

    def _fit_seeds(self, seeds: Sequence[Entity]) -> None:
        """Those that no worker has named need votes of their own. Their prior is the share that is real, by EM."""
        evidence = np.array([self.check_votes.evidence(entity.check) for entity in seeds])
        voted, share = evidence[evidence != 0], 0.5
        for _ in range(SEED_STEPS):
            share = (expit(logit(share) + voted).sum() + 1) / (len(voted) + 2)
        for entity, said in zip(seeds, evidence.tolist(), strict=True):
            entity.real, entity.upvoted = float(expit(logit(share) + said)), said > 0
            entity.accepted = entity.upvoted and entity.real >= ACCEPTANCE

    def _fit_inventions(self) -> list[tuple[Floats, dict[Entity, Floats]]]:
        """Set each entity's chance of being real. A worker who names one twice has made one claim."""
        workers: dict[str, int] = {}
        queries: dict[tuple[Node, int], int] = {}
        claims: dict[tuple[int, Entity], int] = {}
        for response, named in zip(self._responses, self._claimed, strict=True):
            if named and response.worker not in (OWNER, SEEDS):
                query = queries.setdefault((response.query.node, len(response.query.exclude)), len(queries))
                own = [entity for entity in named if response.worker in entity.workers]
                claims |= {(workers.setdefault(response.worker, len(workers)), entity): query for entity in own}
        if not claims:
            return []
        said = {
            each: (self.check_votes.evidence(each.check), self.check_votes.count(each.check)) for each in self._voted
        }
        evidence, votes = np.array([said.get(entity, (0.0, 0)) for _, entity in claims]).T
        alone = np.array([entity.alone for _, entity in claims], dtype=float)
        who, alike = np.array([worker for worker, _ in claims]), np.unique([*claims.values()], return_inverse=True)[1]
        typing = np.zeros((len(workers), 2), np.int64)
        for response in self._responses:
            if response.worker in workers:
                typing[workers[response.worker]] += response.typed - response.tidy, response.tidy
        owned = np.array([FINAL * (2 * self._final.get(entity, 0.5) - 1) for _, entity in claims])
        posterior = trust.assess(
            trust.Claims(who, alike, alone, np.where(owned, owned, evidence)), typing, self.error_rate
        )
        refuted = np.bincount(who[alone * (votes >= REFUTING_VOTES) * evidence + owned < 0], minlength=len(workers))
        for name, habits, count in zip(workers, posterior.habits, refuted, strict=True):
            # It takes votes, since an expert also names what nobody else does.
            if count >= LEAST_REFUTED and trust.fabricating(habits) >= trust.SUSPECTED:
                self.fabricators[name] = f"Checks went against {count} names that only they gave."
        bar = ACCEPTANCE if evidence.any() else ACCEPTANCE_UNCHECKED
        invention_posteriors: list[tuple[Floats, dict[Entity, Floats]]] = [(rates, {}) for rates in posterior.habits]
        fitted = zip(claims, posterior.real.tolist(), evidence.tolist(), posterior.real_given, strict=True)
        for (worker, entity), real, support, given in compress(fitted, (alone * (owned == 0)).tolist()):
            entity.real, entity.upvoted, entity.accepted = real, support > 0, real >= bar
            invention_posteriors[worker][1][entity] = given
        return invention_posteriors


def _name(head: Variant) -> str:
    names = [entry.mention.name for _, entry in head.entries]
    return head.given or (names[0] if OWNER in head.workers or len(set(names)) == 1 else _commonest(names))


def _commonest(texts: Sequence[str]) -> str:
    """Of equally common texts, the first that has both capitals and small letters."""
    counts = Counter(texts)
    return max(counts, key=lambda text: (counts[text], is_cased(text)), default="")
