"""Tells the owner's command or webhook when a campaign finishes, stalls or fails."""

import json
import logging
import subprocess

from orchestrator.campaign.desk import Desk

TIMEOUT_SECONDS = 20

log = logging.getLogger(__name__)


def deliver_alerts(desk: Desk) -> None:
    """At least once: an alert that could not be delivered is tried again at the next tick."""
    settings, alerts = desk.settings, desk.books.alerts
    for alert in alerts.active(unless="delivered"):
        payload = {"campaign": settings.name, "event": alert.event, "message": alert.message}
        body = json.dumps({**payload, "text": f"{settings.name}: {alert.message}"}).encode()
        if _run_command(desk, body) & _post(settings.notify.webhook, body):
            alerts.mark(alert, "delivered")


def _run_command(desk: Desk, body: bytes) -> bool:
    """No shell is involved, and the message arrives on standard input, so it stays text."""
    if command := desk.settings.notify.command:
        folder = desk.settings.path.parent
        try:
            subprocess.run(command, input=body, cwd=folder, timeout=TIMEOUT_SECONDS, check=True, capture_output=True)
        except (OSError, subprocess.SubprocessError) as error:
            log.warning("notify.command failed: %s", type(error).__name__)  # its arguments may hold a secret
            return False
    return True


def _post(url: str | None, body: bytes) -> bool:
    if url:
        import httpx

        try:
            headers = {"Content-Type": "application/json"}
            httpx.post(url, content=body, headers=headers, timeout=TIMEOUT_SECONDS).raise_for_status()
        except (httpx.HTTPError, httpx.InvalidURL) as error:
            log.warning("notify.webhook failed: %s", type(error).__name__)  # its message would hold the secret URL
            return False
    return True
