"""The language model of a dry run. Nothing is sent."""

from orchestrator.machines.client import Completion
from orchestrator.machines.prompts import Prompt
from orchestrator.questions import Json, Question
from orchestrator.simulation.crowd import Crowd

ACCURACY = 0.8  # an assumption: only the owner's sample can tell a real model's


def simulated_answer(crowd: Crowd, question: Question) -> Json:
    """One worker of the crowd stands in, and so always gives the same answer to the same question."""
    return crowd.reply(next(crowd.arrivals([question])), question).value


def simulated_reply(crowd: Crowd, question: Question, prompt: Prompt) -> Completion:
    value = simulated_answer(crowd, question)
    return Completion(next((label for label, each in prompt.answers.items() if each == value), ""), prompt.usual_tokens)
