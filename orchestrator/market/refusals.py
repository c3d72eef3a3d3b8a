"""The ways in which the market says no."""

from orchestrator.errors import OrchestratorError


class RequestError(OrchestratorError):
    """To a requester. Clients match on MTurk's codes and on the wording of its messages, so we keep both."""

    def __init__(self, code: str, message: str) -> None:
        super().__init__(message)
        self.code = code


def invalid(message: str) -> RequestError:
    return RequestError("InvalidParameterValue", message)


def wrong_status(code: str, allowed: str) -> RequestError:
    return RequestError(code, f"This operation can be called with a status of: {allowed}")


class TurnedAway(OrchestratorError):
    """To a worker, who reads the message on a page with this HTTP status."""

    def __init__(self, message: str, status: int = 403) -> None:
        super().__init__(message)
        self.status = status


class Withdrawn(TurnedAway):
    def __init__(self, status: int) -> None:
        super().__init__(
            "The requester has withdrawn or replaced your link. What you earned is still owed to you. "
            "To go on, ask them for a new link.",
            status,
        )
