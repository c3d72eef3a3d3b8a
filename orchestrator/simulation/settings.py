"""The campaign file's [simulation] table."""

from pydantic import Field

from orchestrator.inputs.sections import Section, UserFile


class SimulationSettings(Section):
    truth: UserFile | None = None
    """A table of the right answers. Left out, plausible ones are drawn from the model."""
    accuracy: float | None = Field(None, ge=0, le=1)
    """Each answer is right this often, independently. Left out, the crowd is the realistic one."""
    recorded: UserFile | None = None
    """A table of real people's answers, to replay in place of a simulated crowd."""
    popularity: str | None = None
    """For `[gather]`: the column of `truth` that weighs what workers think of. Left out, all weigh the same."""
