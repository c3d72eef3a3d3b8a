"""The owner's own say on what a typed name means."""

from collections.abc import Mapping

from orchestrator.engines.crowdgather.spelling import fold, label


class Aliases:
    """An alias also covers its plural, unless that has an alias of its own. Each right name stands for itself."""

    def __init__(self, names: Mapping[str, str]) -> None:
        pairs = [*((name, name) for name in names.values()), *names.items()]
        self._exact = {label(typed): name for typed, name in pairs}
        self._loose = {fold(typed): name for typed, name in pairs}

    def name(self, typed: str) -> str | None:
        loose = self._loose.get(fold(typed))
        return loose and self._exact.get(label(typed), loose)
