"""The real HITs, as pages to open."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from xml.etree.ElementTree import fromstring

from orchestrator.campaign.desk import Desk
from orchestrator.campaign.loop.buying import CampaignBuyer
from orchestrator.campaign.preparation.opening import first_proposal, rehearsal_terms
from orchestrator.errors import OrchestratorError
from orchestrator.images import embedded
from orchestrator.questions import KINDS, Ask, Kind, Proposal, Situation
from orchestrator.simulation.rehearsal import rehearse

PAGES_OF_A_KIND = 3
LOOK_AHEAD = 4  # rounds in which a simulated crowd may bring on the other kinds of question
ENOUGH_ASKS = 100


def preview(desk: Desk, out: Path) -> dict[Path, bytes]:
    """The first HITs of each kind, named like tuple-1.html."""
    buyer, pages = CampaignBuyer(desk, desk.settings.tariff()), {}
    written: Counter[Kind] = Counter()
    for asks in _asks(desk):
        for draft in buyer.pack(asks[:ENOUGH_ASKS]):
            kind = min((question.kind for question in draft.questions), key=written.__getitem__)
            if written[kind] < PAGES_OF_A_KIND:
                written[kind] += 1
                page = fromstring(draft.page).findtext("{*}HTMLContent", "")
                pages[out / f"{kind}-{written[kind]}.html"] = embedded(page, desk.job.images).encode()
    if not pages:
        raise OrchestratorError("This campaign would publish no HIT. `orchestrator check` says why.")
    return pages


def _asks(desk: Desk) -> list[Sequence[Ask]]:
    """The first round, and then a batch for each kind of question that only comes later."""
    first = first_proposal(desk).asks
    later: dict[Kind, list[Ask]] = {kind: [] for kind in KINDS}

    def collect(_: Situation, proposal: Proposal) -> None:
        for ask in proposal.asks:
            later[ask.question.kind].append(ask)

    prices = desk.settings.tariff().prices()
    outlay = LOOK_AHEAD * sum(prices.cost(ask.question) * ask.answers for ask in first[:ENOUGH_ASKS])
    rehearse(desk.job, desk.crowd, round(outlay), terms=rehearsal_terms(desk), max_rounds=LOOK_AHEAD, on_round=collect)
    opening = {ask.question.kind for ask in first[:ENOUGH_ASKS]}
    return [first, *(list(dict.fromkeys(later[kind])) for kind in KINDS if kind not in opening)]
