"""A domain numbers its values afresh when it changes, so a stored question also keeps their names."""

import json
from dataclasses import replace

from orchestrator.engines.crowdgather.domain import Domain, Node
from orchestrator.engines.crowdgather.glances import nodes_of
from orchestrator.engines.crowdgather.queries import Query
from orchestrator.engines.crowdgather.resolution.checks import Check
from orchestrator.questions import Question


class Places:
    def __init__(self, domain: Domain) -> None:
        self._domain = domain
        self._values = [{_folded(path): at for at, path in enumerate(tree.paths)} for tree in domain.hierarchies]

    def named_in(self, question: Question) -> str:
        """JSON: for each attribute, the path of each value that the question uses."""
        if question.kind == "enumerate":
            query = Query.of(question)
            nodes = [query.node, *(mention.place for mention in query.exclude)]
        elif question.kind == "glance":
            nodes = list(nodes_of(question).values())
        else:
            nodes = [mention.place for mention in Check.of(question).about]
        trees = enumerate(self._domain.hierarchies)
        return json.dumps([{node[at]: tree.paths[node[at]] for node in nodes} for at, tree in trees])

    def renumbered(self, question: Question, named: str) -> Question | None:
        """None if it is about a value that has gone. An excluded name whose place has gone is left out."""
        paths = json.loads(named)

        def now(node: Node) -> list[int] | None:
            found = [
                new.get(_folded(old[str(value)]), -1) for value, old, new in zip(node, paths, self._values, strict=True)
            ]
            return None if -1 in found else found

        if question.kind == "enumerate":
            query = Query.of(question)
            exclude = [[name, place] for name, was in query.exclude if (place := now(was)) is not None]
            node = now(query.node)
            return (
                None
                if node is None
                else replace(question, detail={**question.detail, "node": node, "exclude": exclude})
            )
        if question.kind == "glance":
            nodes = list(map(now, nodes_of(question).values()))
            return None if None in nodes else replace(question, detail={**question.detail, "nodes": nodes})
        about = [[mention.name, now(mention.place)] for mention in Check.of(question).about]
        if any(place is None for _, place in about):
            return None
        moved = replace(question, detail={**question.detail, "about": about})
        return replace(moved, key=Check.of(moved).question(self._domain, 0).key)


def _folded(path: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(" ".join(text.casefold().split()) for text in path)
