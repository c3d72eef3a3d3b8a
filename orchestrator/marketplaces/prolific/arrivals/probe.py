"""Whether someone whom Prolific sends to the public address would be let in."""

import httpx

from orchestrator.market.admission import HEALTH_PATH
from orchestrator.marketplaces.prolific.api.client import certificates
from orchestrator.marketplaces.prolific.settings import TOKEN

TIMEOUT = 10  # seconds


def probe(site: str, market_id: str) -> str | None:
    """What is wrong, if anything."""
    try:
        reply = httpx.get(
            site + HEALTH_PATH, timeout=TIMEOUT, verify=certificates(), trust_env=site.startswith("https")
        )
        health = dict(reply.raise_for_status().json())
    except httpx.HTTPStatusError as error:
        return f"Participants can't reach {site}: it answers with status {error.response.status_code}."
    except httpx.HTTPError as error:
        return f"Participants can't reach {site}: {str(error).rstrip('.') or 'it does not answer'}."
    except (ValueError, TypeError):
        health = {}
    if health.get("AccountId") != market_id:
        return f"{site} is not the market that has this campaign's HITs. Check marketplace.public_url."
    if not health.get("Admission"):
        return f"The market at {site} can't confirm arrivals. Restart `market serve` with {TOKEN} in its environment."
    return None
