"""The campaign file's [simulation] table."""

from pydantic import Field

from orchestrator.inputs.sections import Section, UserFile


class SimulationSettings(Section):
    truth: UserFile | None = None  # left out: a plausible truth is drawn from the model
    accuracy: float | None = Field(None, ge=0, le=1)  # left out: the realistic crowd
    recorded: UserFile | None = None
    popularity: str | None = None
