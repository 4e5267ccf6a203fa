"""A gated call within a LangGraph task, which may be interrupted and then run again from its start.

Each call's action has an id that is derived from the task, so a resumed task finds it again, in any process:

- One that was held is admitted on its approval.
- One that ran gives its result, and does not run again.
- One whose own tool called `interrupt()` goes on, under the same admission.
- One that failed is made anew, as the next occasion of the same call.
"""

import hashlib
import threading
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from langchain_core.messages import ToolMessage
from langchain_core.runnables import RunnableConfig
from langgraph.errors import GraphBubbleUp, GraphInterrupt
from langgraph.types import Interrupt

from .. import _wire
from .._calls import Answer, Call, answer_after, result_in
from .._context import RunContext, log
from .._errors import CustodyError, PendingError, UnknownOutcomeError, unless_denied
from .._ids import new_id
from .._steps import Steps
from ._nodes import task_name
from ._recent import Recent
from ._results import is_failure, recorded, restored

# A resumed call may have its approval, and yet be pending until the committer next looks for work.
_COMMITTER_GRACE = 2

_counting = threading.Lock()


@dataclass(frozen=True)
class Own:
    """What the tool's own code returned. Any other result is JSON from the ledger."""

    value: Any


_results: Recent[Own] = Recent(1000)


class InDoubt(Exception):
    """The tool raised, and may have had its effect. LangChain would retry it, or ask the model to."""

    def __init__(self, error: Exception, advice: str) -> None:
        self.error = error
        self.advice = advice


class _Anew(Exception):
    """This occasion's action has ended without a result."""


class Task:
    def __init__(self, config: RunnableConfig, context: RunContext, call: object) -> None:
        configurable = config.get("configurable", {})
        self._context = context
        self._key = context.lasting_id(task_name(config), call)
        self._start: Any = configurable.get("__pregel_scratchpad")
        """A new object each time that the task is started or resumed."""
        self._can_pause = bool(context.token and self._start and configurable.get("__pregel_checkpointer"))

    def next_occasion(self) -> str:
        """Tells identical calls of one task apart, in the same way each time that it runs."""
        if not self._can_pause:
            return new_id()
        with _counting:
            # The scratchpad has slots and no weak references, but this function of its own lives exactly as long.
            counts = vars(self._start.get_null_resume).setdefault("custody_counts", Counter())
            counts[self._key] += 1
            return self._context.lasting_id(self._key, counts[self._key])

    async def run_once(self, new_call: Callable[[], Call], code: Callable[[Any], Any], has_artifact: bool) -> Any:
        def content(result: Any) -> Any:
            return recorded(result[0] if has_artifact and isinstance(result, tuple) and result else result)

        while True:
            call = new_call()
            call.id = self.next_occasion()
            if own := _results.get(call.id):
                return own
            try:
                answer = unless_denied(await self._answer(call))
            except _Anew:
                continue
            if answer["status"] != "admitted":
                return restored(result_in(answer))
            return await self._run(call, code, content)

    async def _run(self, call: Call, code: Callable[[Any], Any], content: Callable[[Any], Any]) -> Own:
        try:
            own = Own(await call.run(code, is_failure, content, (GraphInterrupt,) if self._can_pause else ()))
        except GraphInterrupt:
            if self._can_pause:
                self._context.unfinished.paused.add(call.id)
                await _mark_interrupted(call)
            raise
        except Exception as error:
            if call.outcome == "unknown" and not isinstance(error, GraphBubbleUp):
                raise InDoubt(error, call.with_advice(error)) from None
            raise
        if call.outcome == "unknown" and isinstance(own.value, ToolMessage):
            return Own(own.value.model_copy(update={"content": call.with_advice(own.value.text)}))
        return _results.setdefault(call.id, own) if self._can_pause and call.outcome == "ok" else own

    async def _answer(self, call: Call) -> Answer:
        if not self._can_pause:
            return await call.wait(await call.propose())
        # A proposal that is sent twice is admitted twice, as a lost answer must be. So one that may exist is claimed.
        earlier = await _claim_if_proposed(call)
        self._context.unfinished.paused.discard(call.id)
        if earlier is None:
            return await self._after_any_wait(call, await call.propose())
        if earlier["status"] == "denied" and earlier["reason"] == "already-admitted":
            return await call.wait(await _after_earlier_start(call))
        if earlier["status"] in ("admitted", "pending"):
            # The graph was resumed for this call. A value that came with that is no answer to a later `interrupt()`.
            self._start.get_null_resume(True)
        if earlier["status"] == "pending" and earlier.get("executor") == "committer":
            with suppress(PendingError):
                earlier = await answer_after(call.transport, earlier, call.ask_again, _COMMITTER_GRACE)
        return await self._after_any_wait(call, earlier)

    async def _after_any_wait(self, call: Call, answer: _wire.Progress) -> Answer:
        if answer["status"] != "pending" or answer["waitsFor"] != "approval":
            return await call.wait(answer)
        self._context.unfinished.paused.add(call.id)
        await call.announce(answer)
        held = {"id": call.id, "message": answer["message"], "tool": call.tool, "arguments": call.judged}
        # `interrupt()` would take up a place among the task's own, and only while the call is held.
        raise GraphInterrupt([Interrupt({"custody": held}, hashlib.sha256(call.id.encode()).hexdigest()[:32])])


async def _claim_if_proposed(call: Call) -> _wire.Progress | None:
    try:
        return await call.ask_again()
    except CustodyError as error:
        if error.code == "not-found":
            return None
        raise


def _marker(call: Call) -> str:
    return f"langgraph-interrupt/{call.id}"


async def _mark_interrupted(call: Call) -> None:
    """An action that is still open may also be one whose process died in the middle of a payment.

    So a tool's own interrupt leaves a marker in shared state. Whoever takes the marker away may go on with the tool.
    """
    steps = Steps(call.transport, call.context)
    try:
        version = (await steps.read(_marker(call))).version
        await steps.write(_marker(call), {"claim": call.claim}, version, {"causes": [call.id]})
    except CustodyError as error:
        log.warning("Action %s was interrupted, and cannot be resumed. %s", call.id, error)


async def _end_of(call: Call) -> _wire.Progress | None:
    try:
        return await call.transport.call(_wire.GET_COMMIT({"action": call.id}), call.context.token)
    except CustodyError as error:
        if error.code == "conflict":
            return None
        if error.code == "forbidden":
            # The grant has ended since. "Denied" would say that nothing was run.
            raise UnknownOutcomeError(
                f"Action {call.id} was started before, and its result is withheld. {error}"
            ) from None
        raise


async def _after_earlier_start(call: Call) -> _wire.Progress:
    ended = await _end_of(call)
    if ended and ended["status"] == "ok":
        return ended
    if ended and ended["status"] == "error":
        raise _Anew
    steps = Steps(call.transport, call.context)
    marker = await steps.read(_marker(call))
    if marker.value is None:
        raise UnknownOutcomeError(f"Action {call.id} was started before, and may or may not have had its effect.")
    if ended:
        # The tool's timeout has passed since its interrupt, and its admission with it.
        raise _Anew
    # The gate repeats an admission to the request that was given it, for as long as its authority and rules stand.
    call.claim, call.was_started = marker.value["claim"], True
    answer = await call.ask_again()
    if answer["status"] == "denied" and answer["reason"] == "already-admitted":
        answer = await call.propose()
    if answer["status"] == "denied":
        # "Denied" would say that nothing was run, and the code above the interrupt was.
        raise UnknownOutcomeError(f"Action {call.id} was started before, and cannot go on. {answer['message']}")
    if answer["status"] == "admitted":
        await steps.write(_marker(call), None, marker.version, {"causes": [call.id]})
    return answer
