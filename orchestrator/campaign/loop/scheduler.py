"""Ticks under APScheduler until the campaign comes to rest."""

import logging
from collections.abc import Callable
from concurrent.futures import Future, wait
from datetime import UTC, datetime
from threading import Event

from apscheduler.executors.pool import ThreadPoolExecutor
from apscheduler.schedulers.background import BackgroundScheduler

logging.getLogger("apscheduler").setLevel(logging.ERROR)  # a tick that outlasts its interval is no news


def repeat(step: Callable[[Event], bool], seconds: float) -> None:
    """Call `step` now and at every interval, one call at a time, until it returns True or raises.

    On an interrupt, the event that `step` is given is set, and the call in progress is left to end.
    """
    interrupted = Event()
    outcome: Future[None] = Future()

    def job() -> None:
        if outcome.done():
            return
        try:
            if step(interrupted):
                outcome.set_result(None)
        except BaseException as error:  # noqa: BLE001  (raised again in the caller's thread)
            outcome.set_exception(error)

    scheduler = BackgroundScheduler(executors={"default": ThreadPoolExecutor(1)}, timezone=UTC)
    scheduler.add_job(
        job,
        "interval",
        seconds=seconds,
        next_run_time=datetime.now(UTC),
        coalesce=True,
        misfire_grace_time=None,
    )
    scheduler.start()
    try:
        while not outcome.done():
            wait([outcome], timeout=0.2)  # waking lets a signal through on every platform
    finally:
        interrupted.set()
        scheduler.shutdown()
    outcome.result()
