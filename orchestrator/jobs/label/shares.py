"""Each class's share of the items, and of each group that `by` names, as they are exported."""

from collections.abc import Sequence

import numpy as np

from orchestrator.estimates.figures import Figures
from orchestrator.jobs.label.inputs.items import Items
from orchestrator.questions import Json
from orchestrator.sheets import Sheet

COLUMNS = ("label", "share", "low", "high", "basis")


def share_sheets(figures: Figures, classes: Sequence[Json], items: Items) -> dict[str, Sheet]:
    """With `by`, the rows for all items come first, with `by` and `group` left blank."""
    parts = [("", "", len(items.ids), figures)]
    for column, cells in items.groups.items():
        names, group = np.unique(cells, return_inverse=True)
        for at, name in enumerate(names.tolist()):
            units, size = np.unique(items.tuple_of[group == at], return_counts=True)
            parts.append((column, name, int(size.sum()), figures.within(units, size.astype(float))))
    columns = (*COLUMNS, "by", "group", "rows") if items.groups else COLUMNS
    rows = [
        (label, *share.numbers, share.basis, column, name, count)[: len(columns)]
        for column, name, count, part in parts
        for label, share in zip(classes, part.shares(), strict=True)
    ]
    return {"shares.csv": Sheet(columns, rows)}
