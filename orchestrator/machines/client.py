"""One call to a language model, through the `openai` package. It never retries what may have been billed."""

import json
import re
import time
from bisect import bisect_right
from contextlib import suppress
from dataclasses import dataclass
from email.utils import parsedate_to_datetime
from itertools import accumulate
from typing import Literal

from orchestrator.images import data_url
from orchestrator.machines.prompts import Alternatives, Prompt
from orchestrator.machines.settings import MachineSettings
from orchestrator.questions import Json

LONGEST_REPLY = 1_000  # characters that are kept
DIALECTS = (  # the options to send, from most to fewest, since servers refuse some
    "max_tokens temperature response_format logprobs top_logprobs",
    "max_tokens temperature response_format",
    "max_tokens temperature logprobs top_logprobs",
    "max_tokens temperature",
    "max_completion_tokens",
)
BEFORE_ANSWER = re.compile(r'(?s)(.*</think>)?\s*(\{\s*"answer"\s*:\s*")?')
MISTAKES = {401: "its key: see key_env", 403: "its key: see key_env", 402: "the account's credit", 404: "url and model"}


@dataclass(frozen=True)
class Completion:
    text: str
    tokens: tuple[int, int] | None = None  # in and out, if the server says
    alternatives: Alternatives = ()


@dataclass(frozen=True)
class Failure:
    """`lost` may have been billed, and the others were not. `refused` may be the item's fault, `wrong` is ours."""

    kind: Literal["busy", "unreachable", "lost", "refused", "wrong"]
    message: str
    retry_after: float = 0


class ChatModel:
    def __init__(self, machine: MachineSettings, key: str | None) -> None:
        import openai

        self._machine, self._key, self._dialect = machine, key, 0
        self._client = openai.OpenAI(
            base_url=machine.url,
            api_key=key or "none",  # or it would send OPENAI_API_KEY to an address that was not meant to have it
            default_headers={"OpenAI-Organization": openai.omit, "OpenAI-Project": openai.omit},  # type: ignore[dict-item]
            timeout=machine.timeout_seconds,
            max_retries=0,
            http_client=openai.DefaultHttpxClient(follow_redirects=False),
        )

    def close(self) -> None:
        self._client.close()

    def ask(self, prompt: Prompt) -> Completion | Failure:
        for dialect in range(self._dialect, len(DIALECTS)):
            result = self._call(prompt, DIALECTS[dialect].split())
            if isinstance(result, Completion):
                self._dialect = dialect
            if isinstance(result, Completion) or result.kind != "refused":
                break
        return result

    def _call(self, prompt: Prompt, names: list[str]) -> Completion | Failure:
        import openai

        user: Json = prompt.user
        if prompt.image:
            user = [{"type": "text", "text": user}, {"type": "image_url", "image_url": {"url": data_url(prompt.image)}}]
        messages: Json = [{"role": "system", "content": prompt.system}, {"role": "user", "content": user}]
        limit = prompt.most_tokens[1] + self._machine.reasoning_tokens
        known: Json = {"max_tokens": limit, "max_completion_tokens": limit, "temperature": 0, "top_logprobs": 5}
        known |= {"logprobs": True, "response_format": prompt.response_format}
        options = {name: known[name] for name in names}
        try:
            return self._read(
                self._client.chat.completions.create(model=self._machine.model, messages=messages, **options)
            )
        except openai.APIStatusError as error:
            status, said = error.status_code, self._without_key(error.response.text)
            if status in MISTAKES or status < 400:
                return Failure("wrong", f"answered HTTP {status}. Check {MISTAKES.get(status, 'url')}")
            message = f"answered HTTP {status}: {said[:300]!r}"
            if status in (429, 503):
                return Failure("busy", message, _seconds(error.response.headers.get("retry-after", "")))
            return Failure("lost" if status >= 500 or status == 408 else "refused", message)
        except openai.APIConnectionError as error:
            if type(error.__cause__).__name__ in ("ConnectError", "ConnectTimeout"):
                return Failure("unreachable", "can't be reached. Check url, and that the server is running")
            return Failure("lost", "gave no reply in time. If it is slow, raise timeout_seconds")
        except (openai.OpenAIError, ValueError, LookupError, TypeError, AttributeError, RecursionError):
            return Failure("lost", "sent something that is no chat completion. Check url, which usually ends in /v1")

    def _read(self, reply: Json) -> Completion:
        """The package does not validate replies, so any part may be anything."""
        choice, tokens = reply.choices[0], None
        alternatives: Alternatives = ()
        with suppress(AttributeError):
            counts = reply.usage.prompt_tokens, reply.usage.completion_tokens
            tokens = counts if all(type(each) is int and 0 <= each < 2**31 for each in counts) and counts[0] else None
        with suppress(AttributeError, LookupError, TypeError, ValueError):
            alternatives = _alternatives(choice.logprobs.content)
        answer = (choice.message.content or "").rpartition("</think>")[2]
        with suppress(ValueError, LookupError, TypeError):
            answer = str(json.loads(answer)["answer"])
        return Completion(self._without_key(answer)[:LONGEST_REPLY], tokens, alternatives)

    def _without_key(self, text: str) -> str:
        """A key of a few letters is a placeholder, and might be part of a label."""
        text = text.encode(errors="replace").decode()
        return text.replace(self._key, "[key]") if self._key and len(self._key) >= 8 else text


def _alternatives(tokens: Json) -> Alternatives:
    """Those of the token with which the answer itself begins."""
    before = BEFORE_ANSWER.match("".join(each.token for each in tokens))
    ends = list(accumulate(len(each.token) for each in tokens))
    first = tokens[bisect_right(ends, before.end() if before else 0)]
    return [(str(top.token), float(top.logprob)) for top in first.top_logprobs]


def _seconds(retry_after: str) -> float:
    """The header gives either seconds or a date."""
    with suppress(ValueError):
        return max(0, float(retry_after))
    with suppress(ValueError):
        return parsedate_to_datetime(retry_after).timestamp() - time.time()
    return 0
