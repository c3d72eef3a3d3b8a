"""What participants are told of a study: its listing at Prolific, and the terms of their visit to our market."""

import re
from collections.abc import Sequence
from html import escape
from math import ceil

from orchestrator.market.admission import ARRIVAL_PATH
from orchestrator.marketplaces.prolific.account import ProlificAccount
from orchestrator.marketplaces.prolific.api.records import Filter, NewStudy, RemoteStudy
from orchestrator.marketplaces.prolific.storage.studies import StudyTerms

MANY_PLACES = 1000  # their price shows a fraction of a cent that one place's price may round away
NO_AI = "Please answer by yourself, without AI tools such as chatbots. We need your own judgement."
GENERAL_CONSENT = (
    "This is a research study, in which you answer a page of short questions. We keep your answers, the time that "
    "they took and your Prolific ID, and use them for research. Taking part is voluntary. To withdraw, return your "
    "submission on Prolific, and your answers to it will not be used. Send any questions to us through Prolific."
)


def new_study(
    account: ProlificAccount, terms: StudyTerms, project: str, name: str, code: str, filters: Sequence[Filter]
) -> NewStudy:
    """It has many places so that it can be priced. Set the real number before it is published."""
    job, table = account.settings.job, account.table
    description = table.description.strip() or f"{job.title}. A page of short questions, with instructions."
    return NewStudy(
        project=project,
        internal_name=name,
        name=job.title,
        description="".join(f"<p>{escape(part)}</p>" for part in (*re.split(r"\n\s*\n", description), NO_AI)),
        content_warning=table.content_warning,
        content_warning_details=table.content_warning_details,
        arrival_url=table.site + ARRIVAL_PATH,
        code=code,
        places=MANY_PLACES,
        reward=terms.reward,
        minutes=terms.minutes,
        minutes_allowed=_minutes_wanted(account, terms),
        max_submissions=table.max_submissions,
        filters=filters,
    )


def pool_terms(account: ProlificAccount, terms: StudyTerms, remote: RemoteStudy, code: str) -> dict[str, str]:
    """Prolific may ignore the time limit that we asked for, so a visit lasts as long as the study says."""
    table = account.table
    warning = f"This study has {table.content_warning} content. {table.content_warning_details}".strip()
    return {
        "api_url": table.api_url,
        "finish_url": table.finish_url(code),
        "seconds": str(round(60 * (remote.minutes_allowed or _minutes_wanted(account, terms)))),
        "consent": table.consent.strip(),
        "default_consent": GENERAL_CONSENT,
        "notice": f"{warning}\n\n{NO_AI}" if table.content_warning else NO_AI,
    }


def _minutes_wanted(account: ProlificAccount, terms: StudyTerms) -> int:
    return max(ceil(account.settings.pay.seconds_allowed / 60), 10 * terms.minutes)
