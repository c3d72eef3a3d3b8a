"""crowd-kit, the peer that votes are measured against. See docs/votes.md for how to install it."""

import pandas as pd
from crowdkit.aggregation import DawidSkene

from orchestrator.arrays import Floats
from orchestrator.votes.annotations import Annotations


def frame(annotations: Annotations) -> pd.DataFrame:
    return pd.DataFrame({"task": annotations.item, "worker": annotations.worker, "label": annotations.label})


def dawid_skene(answers: pd.DataFrame) -> pd.DataFrame:
    return DawidSkene(n_iter=100).fit_predict_proba(answers)


def probability(annotations: Annotations) -> Floats:
    table = dawid_skene(frame(annotations))
    return table.reindex(index=range(annotations.items), columns=range(annotations.classes), fill_value=0).to_numpy()
