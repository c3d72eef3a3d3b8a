"""The language model of a dry run. Nothing is sent."""

from orchestrator.machines.client import Completion
from orchestrator.machines.prompts import Prompt
from orchestrator.questions import Question
from orchestrator.simulation.crowd import Crowd

ACCURACY = 0.8  # an assumption: only the owner's sample can tell a real model's


def simulated_reply(crowd: Crowd, question: Question, prompt: Prompt) -> Completion:
    """One worker of the crowd stands in, and so always gives the same reply to the same question."""
    value = crowd.reply(next(crowd.arrivals([question])), question).value
    return Completion(next((label for label, each in prompt.answers.items() if each == value), ""), prompt.usual_tokens)
