"""Exponential back-off, for calls to a marketplace that are safe to repeat."""

from collections.abc import Callable
from time import sleep
from typing import TypeVar

from tenacity import RetryCallState, Retrying, retry_if_exception, wait_exponential

from orchestrator.errors import TryAgain

LONGEST_PAUSE = 4.0  # seconds
UNREACHABLE_ATTEMPTS = 3  # a server that is down is left to the next tick

Result = TypeVar("Result")


class Unreachable(TryAgain):
    """No connection was made."""


class GaveUp(TryAgain):
    """The fault outlasted every attempt, and is left to the next tick. Its cause is the last failure."""


def with_backoff(action: Callable[[], Result], attempts: int, first_pause: float) -> Result:
    """Repeat the action while it raises TryAgain, doubling the pause. An inner call that gave up is not repeated."""

    def exhausted(state: RetryCallState) -> bool:
        unreachable = state.outcome and isinstance(state.outcome.exception(), Unreachable)
        return state.attempt_number >= (UNREACHABLE_ATTEMPTS if unreachable else attempts)

    retrying = Retrying(
        sleep=sleep,
        stop=exhausted,
        wait=wait_exponential(first_pause, LONGEST_PAUSE),
        retry=retry_if_exception(lambda error: isinstance(error, TryAgain) and not isinstance(error, GaveUp)),
        reraise=True,
    )
    try:
        return retrying(action)
    except GaveUp:
        raise
    except TryAgain as error:
        raise GaveUp(f"{error} Nothing is lost: the next tick carries on.") from error
