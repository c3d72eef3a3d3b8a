"""Binds a [gather] table to the CrowdGather engine."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from html import escape

from orchestrator.digests import short_digest
from orchestrator.engines.crowdgather.domain import ANY
from orchestrator.engines.crowdgather.engine import Gatherer
from orchestrator.engines.crowdgather.glances import BANDS, nodes_of
from orchestrator.engines.crowdgather.queries import Mention, Query, QuerySpace
from orchestrator.engines.crowdgather.resolution.checks import Check, weighted_checks
from orchestrator.engines.crowdgather.resolution.entities import Entity
from orchestrator.engines.crowdgather.richness.estimate import Part
from orchestrator.engines.crowdgather.summary import summarise
from orchestrator.fields import Field, source_of
from orchestrator.hits.cards import Blank, Card, FactCard, GlanceCard, ListCard, PairCard
from orchestrator.hits.direction import isolated
from orchestrator.inputs.personal import is_personal
from orchestrator.jobs.base import Context, Job, Outcome, look_up
from orchestrator.jobs.gather import tables
from orchestrator.jobs.gather.places import Places
from orchestrator.jobs.gather.review import is_real, review
from orchestrator.jobs.gather.settings import OWN_COLUMNS, GatherSettings
from orchestrator.jobs.reviewing import Review
from orchestrator.questions import AnswerLog, Draw, Estimate, Proposal, Question, Situation
from orchestrator.sheets import Sheet
from orchestrator.votes.majority import majority

# Of the 65,535 bytes that a HIT holds: for a card's exclude list, and for its form with the values that it offers.
EXCLUDE_BYTES, FORM_BYTES = 12_000, 28_000
INPUT_BYTES, OPTION_BYTES = 175, len("<option>")


class GatherJob(Job):
    def __init__(self, settings: GatherSettings, context: Context) -> None:
        self.settings, self._prices = settings, context.prices
        self.domain = tables.read_domain(settings)
        self._places = Places(self.domain)
        self._edition = short_digest(ascii(tree.paths) for tree in self.domain.hierarchies)
        self.fields, self._source = settings.all_fields, source_of(settings.all_fields)
        self.engine = Gatherer(
            QuerySpace(self.domain, settings.sets_own_prices, self.fields),
            vote=weighted_checks if context.votes == "weighted" else majority,
            strategy=settings.strategy,
            known=tables.read_given(settings.known, settings, self.domain, trusted=True),
            seeds=tables.read_given(settings.seeds, settings, self.domain, trusted=False),
            aliases=tables.read_aliases(settings.aliases, settings.encoding),
            seed=context.seed,
        )
        entries = (*self.engine.known, *self.engine.seeds)
        given = {field: [entry.fields[field.name] for entry in entries] for field in self.fields}
        self._personal = [field for field, cells in given.items() if entries and is_personal(field.name, cells)]
        self._private = {cell for field in self._personal for cell in given[field]}

    @property
    def edition(self) -> str:
        return self._edition

    def content(self, question: Question) -> str:
        return self._places.named_in(question)

    def locate(self, question: Question, content: str) -> Question | None:
        return self._places.renumbered(question, content)

    def personal_on_show(self) -> Sequence[str]:
        return [field.name for field in self._personal if field.identifies or field == self._source]

    def propose(self, situation: Situation) -> Proposal:
        return self.engine.propose(situation)

    def card(self, question: Question) -> Card:
        entity = isolated(self.settings.entity)
        if question.kind == "enumerate":
            query = Query.of(question)
            conditions = list(self.domain.conditions(query.node).items())
            return ListCard(entity, query.k, conditions, _shortened(query.exclude), self._blanks(query))
        if question.kind == "glance":
            places = [list(self.domain.conditions(node).items()) for node in nodes_of(question).values()]
            return GlanceCard(entity, places, BANDS)
        check = Check.of(question)
        subject = self._describe(check.subject)
        if check.other is None:
            fields = {column: text for column, text in question.detail["fields"].items() if text not in self._private}
            if link := self._link(question.detail["fields"]):
                fields = {column: text for column, text in fields.items() if text != link}
            details = [(column, text) for column, text in (subject | fields).items() if text]
            if link:
                return FactCard(
                    f"Does the source show that this is a real {entity}, with these details?", details, link
                )
            where = ", and are the details right" if any(check.subject.place) else ""
            return FactCard(f"Is this a real {entity}{where}? Ignore small misspellings.", details)
        other = self._describe(check.other)
        rows = [(column, subject.get(column, ""), other.get(column, "")) for column in subject | other]
        return PairCard(f"Do these name the same {entity}? One may be misspelled.", rows)

    def outcome(self, log: AnswerLog) -> Outcome:
        expected_gains = self.engine.expected_gains(log)
        entity_set = expected_gains.richness.entity_set
        sheets = {
            "entities.csv": self._sheet(entity_set.entities),
            "doubtful.csv": self._sheet(entity_set.doubtful),
            "remaining.csv": _remaining(expected_gains.richness.parts),
        }
        posteriors = {
            entity_set.check_votes.questions[check].key: chance for check, chance in entity_set.posteriors().items()
        }
        summary = summarise(expected_gains, self._prices)
        if not log.final:
            return Outcome(summary, sheets, posteriors)
        checked = review(log, self.engine, entity_set)
        summary = replace(summary, estimates={**summary.estimates, "real": checked.figures().precision()})
        return Outcome(summary, {**sheets, **checked.sheets(self)}, posteriors)

    def draw_sample(self, log: AnswerLog, count: int) -> Sequence[Draw]:
        return self._review(log).draw(count, self.engine.seed)

    def most_useful(self, log: AnswerLog, count: int) -> Sequence[Question]:
        return self._review(log).most_doubtful(count)

    def ids(self, question: Question) -> tuple[str, ...]:
        return (self._id(Check.of(question).subject),)

    def questions_by_id(self, log: AnswerLog) -> Callable[[Sequence[str]], Question]:
        entity_set = self.engine.entity_set(log)
        mentions = {self._id(mention): mention for mention in entity_set.by_mention}
        form = "An id is the name, followed by any attributes in brackets."
        return lambda ids: is_real(
            look_up(mentions, ids[0], f"{ids[0]!r} is no entity's id. {form}"), entity_set, self.fields
        )

    def estimator(self, log: AnswerLog) -> Callable[[AnswerLog], Mapping[str, Estimate]]:
        figures = self._review(log).estimator()
        return lambda later: {"real": figures(later).precision()}

    def describe(self) -> Mapping[str, str]:
        settings, domain = self.settings, self.domain
        facts = {"Gathering": settings.entity}
        for name, tree in zip(settings.attributes, domain.hierarchies, strict=True):
            facts[f"Attribute {name}"] = f"{' > '.join(tree.columns)} ({len(tree) - 1:,} values)"
        facts["Domain"] = f"{domain.size:,} nodes" if domain.hierarchies else "a flat list"
        facts["Workers type"] = ", ".join(["name", *domain.columns, *settings.field_names])
        if self.engine.known:
            facts["Known"] = f"{len(self.engine.known):,} entities; workers may be shown their names"
        if self.engine.seeds:
            facts["Seeds"] = f"{len(self.engine.seeds):,} entities to verify; workers are shown them"
            needed = [field.name for field in self.fields if field.needed]
            if short := sum(not all(map(seed.fields.get, needed)) for seed in self.engine.seeds):
                facts["Seeds"] += f". {short:,} of them lack a required field, and are doubtful until it is given"
        return facts

    def _link(self, fields: Mapping[str, str]) -> str:
        return self._source.read(fields.get(self._source.name, "")) if self._source else ""

    def _confirmed_by(self, entity: Entity) -> str:
        grounds = {
            "owner": entity.reviewed or (entity.head.fixed and bool(entity.workers)),
            "two mentions": len(entity.workers) - entity.known > 1,
            "checked source": self._link(entity.checked) and not entity.known,
            "votes": entity.upvoted and not self._link(entity.checked),
        }
        return " | ".join(ground for ground, holds in grounds.items() if holds and entity.confirmed)

    def _review(self, log: AnswerLog) -> Review:
        return review(log, self.engine, self.engine.entity_set(log))

    def _id(self, mention: Mention) -> str:
        place = ", ".join(self.domain.conditions(mention.place).values())
        return f"{mention.name} ({place})" if place else mention.name

    def _describe(self, mention: Mention) -> dict[str, str]:
        return {"name": mention.name, **self.domain.conditions(mention.place)}

    def _blanks(self, query: Query) -> list[Blank]:
        """The columns that the query leaves open. Their values are offered as far as they fit.

        First come those under a condition, against which the page checks a row, and then the shortest lists.
        """
        values = {
            column: sorted({tree.paths[inner][-1] for inner in tree.level(value, depth)})
            for tree, value in self.domain.along(query.node)
            for depth, column in enumerate(tree.columns, 1)
            if depth > tree.depth[value]
        }
        narrowed = {column for tree, value in self.domain.along(query.node) if value != ANY for column in tree.columns}
        room, offered = FORM_BYTES - INPUT_BYTES * query.k * (1 + len(values) + len(self.fields)), {}
        room -= sum(
            _bytes(field.pattern) + sum(_bytes(c) + OPTION_BYTES for c in field.choices) for field in self.fields
        )
        for column in sorted(values, key=lambda column: (column not in narrowed, len(values[column]))):
            room -= sum(_bytes(text) + OPTION_BYTES for text in values[column])
            offered[column] = values[column] if room >= 0 else []
        return [
            *(
                Blank(column, offered[column], place=True, closed=column in narrowed)
                for column in values
                if values[column]
            ),
            *(Blank(each.name, each.choices, rule=None if each == Field(each.name) else each) for each in self.fields),
        ]

    def _sheet(self, entities: Sequence[Entity]) -> Sheet:
        columns, fields = self.domain.columns, self.settings.field_names
        rows = []
        for entity in sorted(entities, key=lambda entity: (-entity.mentions, entity.name, entity.place)):
            place = self.domain.conditions(entity.place)
            checked = entity.checked if self._link(entity.checked) and not entity.known else {}
            rows.append(
                [
                    entity.bare_name,
                    *(place.get(column) or entity.value(column) for column in columns),
                    *(checked.get(name) or entity.value(name) for name in fields),
                    entity.mentions,
                    int(entity.confirmed),
                    round(entity.real, 3),
                    "owner" if entity.reviewed else "known" if entity.known else "seed" if entity.seeded else "crowd",
                    " | ".join(entity.variants),
                    self._confirmed_by(entity),
                ]
            )
        return Sheet(["name", *columns, *fields, *OWN_COLUMNS[1:]], rows)


def _remaining(parts: Sequence[Part]) -> Sheet:
    rows = [(column, value or "all", found, left.value, left.low, left.high) for column, value, found, left in parts]
    return Sheet(["column", "value", "found", "remaining", "low", "high"], rows)


def _shortened(exclude: Sequence[Mention]) -> list[str]:
    """Workers typed these names, so the longest are cut until the list fits on a page."""
    names = [name for name, _ in exclude]
    while sum(map(_bytes, names)) > EXCLUDE_BYTES:
        most = max(map(len, names)) * 3 // 4
        names = [name if len(name) <= most else name[: most - 1] + "…" for name in names]
    return names


def _bytes(text: str) -> int:
    return len(escape(text).encode())
