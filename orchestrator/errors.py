"""Every failure that we expect. The message says what went wrong, where, and how to fix it."""


class OrchestratorError(Exception):
    """A person has to do something before the command can succeed."""

    exit_status = 1


class InputError(OrchestratorError):
    """The campaign file, or a file that it names, is wrong. It may carry several problems."""

    def __init__(self, *problems: str) -> None:
        super().__init__("\n".join(problems))
        self.problems = problems


class TryAgain(OrchestratorError):
    """A passing fault. Nothing was lost, and the same command may succeed later."""

    exit_status = 75  # EX_TEMPFAIL


class Busy(TryAgain):
    """Another process is ticking this campaign."""
