"""The user's `question`: a template with room for the item's own words, and for nothing else."""

import re
from collections.abc import Collection

from jinja2 import StrictUndefined, TemplateSyntaxError, nodes
from jinja2.sandbox import SandboxedEnvironment

from orchestrator.errors import InputError
from orchestrator.hits.direction import MARKS, direction, isolated

FILTERS = ("capitalize", "lower", "title", "trim", "upper")
_ALLOWED = nodes.Output, nodes.TemplateData, nodes.Name, nodes.Filter
_HALF_BRACED = re.compile(r"\{\s*(subject|object|text)\s*\}")


class QuestionTemplate:
    """With no statements, calls or operators, it can neither fail nor run long on any item."""

    def __init__(self, source: str, names: Collection[str], where: str = "[label] question") -> None:
        environment = SandboxedEnvironment(undefined=StrictUndefined)  # the result is plain text; pages escape it
        try:
            tree = environment.parse(source)
        except (TemplateSyntaxError, RecursionError) as error:
            raise InputError(f"{where} is not a valid template ({error}). Check its braces.") from None
        for node in tree.find_all(nodes.Node):
            if not isinstance(node, _ALLOWED) or (isinstance(node, nodes.Filter) and node.name not in FILTERS):
                raise InputError(
                    f"{where} may hold only names, as in {{{{ subject }}}}, and the filters {', '.join(FILTERS)}."
                )
            if isinstance(node, nodes.Name) and node.name not in names:
                advice = "" if "subject" in names else " For subject and object, the items need both of those columns."
                raise InputError(f"{where} uses {node.name!r}, but it can use only {', '.join(names)}.{advice}")
        self.words = " ".join(node.data for node in tree.find_all(nodes.TemplateData))
        if found := _HALF_BRACED.search(self.words):
            raise InputError(f"{where} has {found[0]}, which workers would see as it is. Write {{{{ {found[1]} }}}}.")
        if not self.words.strip():
            raise InputError(f"{where} asks nothing. Write what workers are to answer.")
        self._direction = direction(self.words)
        environment.finalize = lambda name: isolated(name, self._direction)
        self._template = environment.from_string(tree)

    def render(self, **values: str) -> str:
        """The line runs the way that the owner's words do, whatever name it starts with."""
        line = self._template.render(values)
        return MARKS[self._direction] + line if "\u2068" in line else line
