"""crowd-kit, the peer that votes are measured against. See docs/votes.md for how to install it."""

import pandas as pd
from crowdkit.aggregation import DawidSkene

from orchestrator.votes.ballots import Ballots, Floats


def frame(ballots: Ballots) -> pd.DataFrame:
    return pd.DataFrame({"task": ballots.item, "worker": ballots.worker, "label": ballots.label})


def dawid_skene(answers: pd.DataFrame) -> pd.DataFrame:
    return DawidSkene(n_iter=100).fit_predict_proba(answers)


def probability(ballots: Ballots) -> Floats:
    table = dawid_skene(frame(ballots))
    return table.reindex(index=range(ballots.items), columns=range(ballots.classes), fill_value=0).to_numpy()
