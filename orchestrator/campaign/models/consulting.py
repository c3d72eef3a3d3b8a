"""Puts questions to language models: reserve, call, settle. It may be killed at any instant.

Calls run in threads, and only the tick's own thread writes the books. A tick spends a limited time here, after paying.
"""

import time
from collections import deque
from collections.abc import Callable
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import ExitStack, closing
from dataclasses import asdict, dataclass

from orchestrator.campaign.desk import Desk
from orchestrator.campaign.models import consent
from orchestrator.errors import OrchestratorError, TryAgain
from orchestrator.machines.client import ChatModel, Completion, Failure
from orchestrator.machines.prompts import Prompt
from orchestrator.machines.settings import MachineSettings
from orchestrator.money import Picos
from orchestrator.questions import Json, Opinion, Question
from orchestrator.wording import counted

TURN_SECONDS = 15  # for which one tick starts calls
FIRST_PAUSE, LONGEST_PAUSE = 0.1, 4.0  # seconds, doubling
LONGEST_WAIT, OUTAGE_SECONDS = 120, 300  # the longest Retry-After that is sat out, and the rest after an outage
MOST_FAILURES = 8  # in a row, which make an outage
TRIAL = 30  # replies, of which one must be a class

Ask = Callable[[Question, Prompt], Completion | Failure]


@dataclass
class Health:
    """What is remembered of a model from tick to tick."""

    basis: Json = None  # of the plan
    failures: int = 0
    not_before: float = 0  # as its server has asked
    rests_until: float = 0
    excess: Picos = 0  # the most by which a call has cost more than was thought possible


def consult(desk: Desk, before_spending: Callable[[], object] = bool) -> bool:
    """True if there is more to ask at once. A fault is an error until people are hired, and then only an alert."""
    books, busy = desk.books, False
    for machine in desk.settings.models:
        alert = f"machine {machine.name}"
        try:
            busy |= Consultation(desk, machine).run(before_spending)
        except OrchestratorError as error:
            has_worked = isinstance(error, TryAgain) and books.calls.counts(machine.name)[0] and not desk.settings.solo
            if not (books.round or has_worked):
                raise
            books.alerts.post(alert, f"{error} The campaign goes on without it meanwhile.")
    return busy


class Consultation:
    def __init__(self, desk: Desk, machine: MachineSettings) -> None:
        self._desk, self._machine, self._name = desk, machine, machine.name
        self._store, self._calls, self._alerts = desk.books.store, desk.books.calls, desk.books.alerts
        self._health = Health(**self._store.get(f"health {self._name}", {}))
        self._who = f"The machine {self._name} ({machine.model} at {machine.url})"
        self._flying: dict[Future[Completion | Failure], tuple[int, Question, Prompt, Picos]] = {}
        self._queue = deque[Question]()
        self._replies = self._labels = 0
        self._last: Failure | None = None

    def run(self, before_spending: Callable[[], object]) -> bool:
        if not consent.allowed(self._desk, self._machine):
            raise OrchestratorError(f"{self._who} is new, and is sent nothing until a tick is given --live.")
        if time.time() < self._health.rests_until:
            return False
        self._plan()
        self._queue += self._calls.to_ask(self._name)
        if not self._queue:
            return False
        before_spending()
        self._replies, self._labels = self._calls.counts(self._name)
        with ExitStack() as stack:
            ask = self._connect(stack)
            more = self._take_turn(ask, stack.enter_context(ThreadPoolExecutor(self._machine.concurrency)))
        self._judge()
        return more

    def _plan(self) -> None:
        """Once in a round, and whenever the campaign file or the data changes."""
        desk, books = self._desk, self._desk.books
        template = desk.settings.templates.prompt
        basis = [books.round, self._store.get("terms"), repr(self._machine), template and template.stat().st_mtime]
        if basis == self._health.basis:
            return
        if not (self._calls.counts(self._name)[1] or books.round):  # it never gave a class: try the new settings
            self._calls.forget(self._name)
        questions, _ = consent.worth_asking(desk, self._machine)
        done = desk.replies(self._name)
        with self._store.transaction():
            self._calls.plan(self._name, [each for each in questions if each.key not in done], desk.present)
            self._health.basis = basis
            self._save()

    def _connect(self, stack: ExitStack) -> Ask:
        desk = self._desk
        if desk.settings.marketplace.real_workers:
            model = stack.enter_context(closing(ChatModel(self._machine, consent.key_of(desk, self._machine))))
            return lambda _, prompt: model.ask(prompt)
        from orchestrator.simulation.model import ACCURACY, simulated_reply

        crowd = desk.make_crowd(desk.settings.seed, accuracy=ACCURACY, recorded=None)
        return lambda question, prompt: simulated_reply(crowd, question, prompt)

    def _take_turn(self, ask: Ask, pool: ThreadPoolExecutor) -> bool:
        """One call at a time until the model has given a class, and again after any failure."""
        health, end = self._health, time.monotonic() + TURN_SECONDS
        while self._flying or (self._queue and self._may_go_on(end)):
            width = self._machine.concurrency if self._labels and not self._last else 1
            pause = health.not_before - time.time()
            if self._queue and len(self._flying) < width and pause <= 0 and self._may_go_on(end):
                if self._send(ask, pool):
                    continue
                if not self._flying:  # whose reserves might have come back
                    self._out_of_money()
                    return False
            if not self._flying:
                time.sleep(max(0, min(pause, end - time.monotonic())))
            for future in wait(self._flying, return_when=FIRST_COMPLETED).done:
                with self._store.transaction():
                    self._settle(future.result(), *self._flying.pop(future))
        if self._replies and not self._last:
            self._alerts.clear(f"machine {self._name}")
        return bool(self._queue) and not self._is_useless()

    def _may_go_on(self, end: float) -> bool:
        in_time = time.monotonic() < end and self._desk.books.state == "running"
        return in_time and not (self._is_wrong() or self._is_down() or self._is_useless())

    def _is_wrong(self) -> bool:
        kind = self._last and self._last.kind
        suspect = kind == "unreachable" or (kind in ("refused", "lost") and self._health.failures >= MOST_FAILURES / 2)
        return kind == "wrong" or (suspect and not self._replies)

    def _is_down(self) -> bool:
        return self._health.failures >= MOST_FAILURES or self._health.not_before > time.time() + LONGEST_WAIT

    def _is_useless(self) -> bool:
        return self._replies >= TRIAL and not self._labels

    def _send(self, ask: Ask, pool: ThreadPoolExecutor) -> bool:
        question, machine = self._queue[0], self._machine
        prompt = self._desk.prompts.render(self._desk.job.card(question))
        ins, outs = prompt.most_tokens
        most = machine.cost(ins, outs + machine.reasoning_tokens) + self._health.excess
        with self._store.transaction():
            if most and most > self._calls.room(consent.token_cap(self._desk)):
                return False
            call = self._calls.reserve(self._name, question, most)
            used = self._store.get(f"prompts {self._name}", {})
            if prompt.system not in used and len(used) < TRIAL:
                self._store.set(**{f"prompts {self._name}": used | {prompt.system: prompt.user}})
        self._flying[pool.submit(ask, question, prompt)] = call, self._queue.popleft(), prompt, most
        return True

    def _settle(self, result: Completion | Failure, call: int, question: Question, prompt: Prompt, most: Picos) -> None:
        health, calls = self._health, self._calls
        if isinstance(result, Completion):
            cost = self._machine.cost(*result.tokens) if result.tokens else most
            room = max(0, calls.room(consent.token_cap(self._desk)))
            calls.settle(call, "answered", min(cost, most + room), result.tokens)
            health.excess = min(health.excess + max(0, cost - most), 2**62)
            health.failures, self._last = 0, None
            self._record(question, result.text, prompt.read(result.text, result.alternatives))
        else:
            state, cost = ("lost", most) if result.kind == "lost" else ("unbilled", 0)
            calls.settle(call, state, cost)
            alone = result.kind == "refused" and not (health.failures or self._last)  # else it may be an outage
            health.failures, self._last = health.failures + (not self._flying), result
            pause = max(result.retry_after, min(LONGEST_PAUSE, FIRST_PAUSE * 2**health.failures))
            health.not_before = max(health.not_before, time.time() + min(pause, 86_400))
            again = result.kind in ("refused", "lost") and calls.failed_too_often(self._name, question, state)
            if self._labels and (alone or again):
                self._record(question, "", None)
            else:
                self._queue.append(question)
        self._save()

    def _record(self, question: Question, reply: str, opinion: Opinion | None) -> None:
        self._calls.record(self._name, question, self._desk.digest(question), reply, opinion)
        self._replies, self._labels = self._replies + 1, self._labels + bool(opinion)

    def _out_of_money(self) -> None:
        if self._desk.settings.solo:
            message = f"The budget ran out with {counted(len(self._queue), 'question')} not put to {self._name}."
            self._alerts.post(f"machine {self._name}", f"{message} Raise it and run again.")
        self._calls.plan(self._name, [], self._desk.present)

    def _judge(self) -> None:
        wrong, problem = self._is_wrong(), self._last.message if self._last else "has asked for a pause"
        if wrong or self._is_down():
            hired = bool(self._desk.books.round)  # and so ticks have better things to do than to try again
            self._health.rests_until = time.time() + OUTAGE_SECONDS * hired
            # Failed calls may be billed, so one call tests whether the outage is over, each time about another item.
            self._health.failures = 0 if wrong else min(self._health.failures, MOST_FAILURES - 1)
            with self._store.transaction():
                self._calls.plan(self._name, self._queue, self._desk.present)
                self._save()
            if wrong:
                raise OrchestratorError(f"{self._who} {problem}.")
            raise TryAgain(f"{self._who} {problem}. Its replies so far are kept, and a later tick carries on.")
        if self._is_useless() or (self._replies and not (self._labels or self._queue)):
            last = self._store.one("SELECT reply FROM replies WHERE machine = ? AND reply NOTNULL", self._name)
            self._alerts.post(
                f"machine {self._name}",
                f"{self._who} gave no class in {self._replies} replies, such as {last[:80]!r}, and is asked no more. "
                "Try another model or prompt; one that thinks before it answers needs reasoning_tokens.",
            )

    def _save(self) -> None:
        self._store.set(**{f"health {self._name}": asdict(self._health)})
