"""Cards become a page, and the page becomes MTurk's HTMLQuestion."""

import re
import traceback
import zlib
from base64 import b64encode
from collections.abc import Callable, Collection, Mapping, Sequence
from html import unescape
from importlib.resources import files
from pathlib import Path
from typing import NamedTuple

from jinja2 import Environment, FunctionLoader, StrictUndefined, TemplateSyntaxError

from orchestrator.errors import InputError
from orchestrator.hits import forms, highlighting
from orchestrator.hits.cards import (
    Card,
    Choice,
    FactCard,
    GlanceCard,
    ListCard,
    PairCard,
    RuleCard,
    TextCard,
    choices_of,
)
from orchestrator.hits.direction import direction
from orchestrator.images import named_in
from orchestrator.mturk_formats import document, legal, narrow
from orchestrator.questions import Kind

REST_BYTES = 16_000  # of a page, for the folded parts of one card's long cells
PACKED_FROM = 4_000  # characters of a codebook's markup


class Item(NamedTuple):
    """One question, as base.html gets it."""

    field: str
    card: Card
    kind: Kind


def kind_of(card: Card) -> Kind:
    kinds: dict[type, Kind] = {RuleCard: "rule", ListCard: "enumerate", GlanceCard: "glance"}
    return next((kind for shape, kind in kinds.items() if isinstance(card, shape)), "tuple")


def environment(loader: FunctionLoader) -> Environment:
    """Jinja as all our pages use it: autoescaped, strict, and able to show a card."""
    jinja = Environment(
        loader=loader,
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    jinja.filters.update(
        differences=highlighting.differences,
        direction=direction,
        excerpt=highlighting.excerpt,
        highlight=highlighting.highlight,
        packed=packed,
        rest=highlighting.rest,
        shortened=highlighting.shortened,
        terms=highlighting.terms,
    )
    jinja.tests.update(
        pair=lambda card: isinstance(card, PairCard),
        passage=lambda card: isinstance(card, TextCard),
        fact=lambda card: isinstance(card, FactCard),
    )
    jinja.globals.update(
        forms=forms, CELL_LIMIT=highlighting.CELL_LIMIT, REST_BYTES=REST_BYTES, PACKED_FROM=PACKED_FROM
    )
    return jinja


def packed(markup: str) -> str:
    return b64encode(zlib.compress(legal(markup).encode(), 9)).decode()


def built_in(name: str) -> str | None:
    """A file of hit_templates/, less its indentation, which would count against a HIT's size."""
    file = files("hit_templates") / name.removeprefix("default/")
    return re.sub(r"(?m)^ +", "", file.read_text(encoding="utf-8")) if file.is_file() else None


class Pages:
    """Renders a campaign's HITs.

    `title` may depend on the kinds of question that a page holds.
    `overrides` maps any of "base", "rule", "tuple", "enumerate" and "glance" to the owner's own template, which can
    still reach ours as "default/base.html" and so on. Every fault in one is an InputError.
    """

    def __init__(
        self,
        title: str | Callable[[Collection[Kind]], str],
        instructions: str,
        overrides: Mapping[str, Path] | None = None,
    ) -> None:
        self._title, self._instructions = title, instructions.strip()
        self._own = {f"{name}.html": path for name, path in (overrides or {}).items()}
        self._tried = False
        self._jinja = environment(FunctionLoader(self._source))
        if problems := [problem for name in self._own if (problem := self._compile(name))]:
            raise InputError(*problems)

    def html(self, items: Sequence[tuple[str, Card]]) -> str:
        """The page for these questions, each given as its field and its card."""
        if self._own and items and not self._tried:
            self._render([(f"trial{at}", card) for at, card in enumerate(_later_cards(items[0][1]))])
            self._tried = True
        return self._render(items)

    def xml(self, items: Sequence[tuple[str, Card]]) -> str:
        """The HTMLQuestion. It may be longer than a HIT holds."""
        page = narrow(self.html(items)).replace("]]>", "]]]]><![CDATA[>")
        content = f"<HTMLContent><![CDATA[{page}]]></HTMLContent><FrameHeight>0</FrameHeight>"
        return document("HTMLQuestion", content)

    def _render(self, items: Sequence[tuple[str, Card]]) -> str:
        questions = [Item(field, card, kind_of(card)) for field, card in items]
        title = self._title if isinstance(self._title, str) else self._title({item.kind for item in questions})
        try:
            page = self._jinja.get_template("base.html").render(
                title=title, instructions=self._instructions, items=questions, codebook=_codebook(questions)
            )
        except Exception as error:  # a template can raise anything
            if problem := self._blame(error):
                raise InputError(problem) from error
            raise
        if self._own:
            self._require_controls(page, questions)
            self._require_images(page, questions)
        return legal(page)

    def _source(self, name: str) -> str | tuple[str, str, None] | None:
        if path := self._own.get(name):
            return path.read_text(encoding="utf-8-sig"), str(path), None
        return built_in(name)

    def _compile(self, name: str) -> str | None:
        """What is wrong with one of the owner's templates, if anything."""
        try:
            self._jinja.get_template(name)
        except TemplateSyntaxError as error:
            return f"{self._own[name]}, line {error.lineno}: {error.message}"
        except OSError as error:
            return f"{self._own[name]}: {error.strerror}. Correct its path under [templates]."
        except UnicodeDecodeError:
            return f"{self._own[name]} is not UTF-8. Save it again in that encoding."
        return None

    def _blame(self, error: Exception) -> str | None:
        """The error at the owner's innermost line. Jinja puts template lines in the traceback."""
        own = set(map(str, self._own.values()))
        frames = [frame for frame in traceback.extract_tb(error.__traceback__) if frame.filename in own]
        if not frames:
            return None
        return f"{frames[-1].filename}, line {frames[-1].lineno}: {type(error).__name__}: {error}"

    def _require_controls(self, page: str, questions: Sequence[Item]) -> None:
        """Refuse a page on which work would be paid for and its answers lost."""
        names = set(re.findall(r"""(?i)\sname\s*=\s*["']?(\w+)""", page))
        needed = [("base", "assignmentId", "assignmentId")]
        for field, card, kind in questions:
            if kind == "enumerate":
                needed.append((kind, forms.cell_name(field, 0, "name"), "{{ forms.cell_name(field, 0, 'name') }}"))
            elif isinstance(card, GlanceCard):
                spelling = "{{ forms.choice_name(field, loop.index | string) }}"
                needed.append((kind, forms.choice_name(field, str(len(card.places))), spelling))
            elif choices := choices_of(card):
                self._require_classes(page, choices)
                spelling = "{{ forms.choice_name(field, choice.variable) }}"
                needed += [(kind, forms.choice_name(field, choice.variable), spelling) for choice in choices]
            else:
                needed.append((kind, field, "{{ field }}"))
        for template, name, spelling in needed:
            if name not in names:
                path = self._own.get(f"{template}.html") or self._own["base.html"]
                raise InputError(f'{path}: the page needs a control with name="{spelling}", and has none.')

    def _require_images(self, page: str, questions: Sequence[Item]) -> None:
        shown = {item.card.image.name for item in questions if isinstance(item.card, TextCard) and item.card.image}
        if not shown <= set(named_in(page)):
            path = self._own.get("tuple.html") or self._own["base.html"]
            raise InputError(f'{path}: the page needs <img src="{{{{ card.image.src }}}}">, and has none.')

    def _require_classes(self, page: str, choices: Sequence[Choice]) -> None:
        values = {unescape(value) for _, value in re.findall(r"""(?is)\svalue\s*=\s*(["'])(.*?)\1""", page)}
        searchable = 'role="combobox" aria-label="Answer"' in page and 'id="codebook"' in page
        for choice in choices:
            missing = [code.label for code in choice.codes if code.label not in values]
            if missing and not (choice.typed and searchable):
                raise InputError(
                    f"{self._own.get('tuple.html') or self._own['base.html']}: the page offers no way to answer "
                    f"{missing[0]!r}. Use choose(field, card) from codebook.html, in a page that extends ours."
                )


def _codebook(questions: Sequence[Item]) -> list[Choice]:
    """Each variable that the page asks about, be it only in a rule."""
    cards = [each for _, card, _ in questions for each in (card.examples if isinstance(card, RuleCard) else [card])]
    return list({choice.variable: choice for card in cards for choice in choices_of(card)}.values())


def _later_cards(card: Card) -> list[Card]:
    """A card, and those of other kinds that its job may go on to show.

    Trying them with the first page brings out a fault in any template before anything is spent.
    """
    if isinstance(card, ListCard):
        record = [("name", card.entity)]
        return [card, FactCard(card.entity, record), GlanceCard(card.entity, [record], ["None"])]
    if isinstance(card, RuleCard):
        return [card, *card.examples[:1]]
    return [card] if isinstance(card, FactCard | GlanceCard) else [card, RuleCard(card.prompt, [card])]
