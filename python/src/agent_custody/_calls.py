"""One tool call: ask the gate, wait for its answer, run the tool, and report how it ended."""

import copy
import inspect
import itertools
import json
import time
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime, timezone
from typing import Any, Literal

from . import _wire
from ._context import Action, RunContext, log, running_action, setting
from ._errors import (
    CustodyError,
    DeniedError,
    NoEffectError,
    PendingError,
    UnknownOutcomeError,
    is_passing,
    unless_denied,
)
from ._ids import new_id
from ._json import exact_json, nearest_json
from ._operation import Request
from ._results import finished
from ._transport import Transport

Status = Literal["ok", "error", "unknown"]
Answer = _wire.ProgressAdmitted | _wire.ProgressOkOrErrorOrUnknown | _wire.Denied

_FIRST_POLL = 0.02
_LONGEST_POLL = 0.5
_NOT_STARTED = "Its caller had stopped waiting, so the tool was not started."


@dataclass(frozen=True)
class Pending:
    """A call that must wait."""

    id: str
    message: str
    waits_for: Literal["approval", "committer"]


@dataclass(frozen=True)
class Outcome:
    """How a call ended. A denial has a `reason` and a `message`, and perhaps a `rule`."""

    id: str
    outcome: Literal["ok", "error", "unknown", "denied"]
    result: Any = None
    reason: str | None = None
    message: str | None = None
    rule: str | None = None


def outcome_in(answer: Answer) -> Outcome:
    if answer["status"] == "denied":
        return Outcome(answer["id"], "denied", None, answer["reason"], answer["message"], answer.get("rule"))
    if answer["status"] == "admitted":
        raise CustodyError(f"Action {answer['id']} is not the committer's to run.", "invalid-input")
    return Outcome(answer["id"], answer["status"], answer.get("result"))


@dataclass
class Call:
    """One attempt to get one action admitted, and to run it."""

    transport: Transport
    context: RunContext
    tool: str
    arguments: Any
    causes: Sequence[str] | None = None
    confidence: float | None = None
    attempt: int | None = None
    rejoin: bool | None = None
    on_pending: Callable[[Pending], object] | None = None
    timeout: float | None = None
    is_abandoned: Callable[[], bool] = lambda: False
    """Whether whoever asked has stopped waiting, so that the tool must not start."""
    id: str = field(default_factory=new_id)
    claim: str = field(default_factory=new_id)
    """The id of its admission, if it has to wait for one. No other attempt is given the same admission."""
    was_started: bool = field(default=False, init=False)
    """Whether its tool began under this admission before, and was interrupted."""
    outcome: Status | None = field(default=None, init=False)
    """How the action reads, once its tool has ended here."""

    def __post_init__(self) -> None:
        if self.context.token is None:
            self.judged = nearest_json(self.arguments)
            return
        # The tool gets the copy that was judged, whatever becomes of the caller's objects meanwhile.
        exact_json(self.arguments, "arguments")
        self.arguments = copy.deepcopy(self.arguments)
        self.judged = exact_json(self.arguments, "arguments")

    async def perform(self, code: Callable[[Any], Any], is_failure: Callable[[Any], bool] = lambda _: False) -> Any:
        """Gives the result of `code` or of the committer."""
        answer = unless_denied(await self.wait(await self.propose()))
        return await self.run(code, is_failure) if answer["status"] == "admitted" else result_in(answer)

    async def propose(self, committer_only: bool | None = None) -> _wire.Progress:
        request: _wire.ProposeActionRequest = {
            "id": self.id,
            "run": self.context.run,
            "parent": self.context.parent,
            "tool": self.tool,
            "arguments": self.judged,
            "causes": self.causes,
            "confidence": self.confidence,
            "attempt": self.attempt,
            "rejoin": self.rejoin,
            "committerOnly": committer_only,
        }
        answer = await self._ask(_wire.PROPOSE_ACTION(request))
        # A call that rejoined an earlier action goes on under that one's id.
        self.id = answer["id"]
        return answer

    async def ask_again(self) -> _wire.Progress:
        return await self._ask(_wire.ADMIT_ACTION({"id": self.claim, "action": self.id}))

    async def _ask(self, request: Request[_wire.Progress]) -> _wire.Progress:
        return await self.transport.unless_cancelled(self.transport.call(request, self.context.token), self._abandon)

    async def _abandon(self, answer: _wire.Progress) -> None:
        """An admission that nobody used would come to read `unknown`, and a person would have to settle it."""
        if answer["status"] == "admitted" and not self.was_started:
            await self._report(failure_of(answer["id"], NoEffectError(_NOT_STARTED)))

    async def announce(self, pending: _wire.ProgressPending) -> None:
        if self.on_pending:
            told = self.on_pending(Pending(pending["id"], pending["message"], pending["waitsFor"]))
            if inspect.isawaitable(told):
                await self.transport.result_of(told)

    async def wait(self, first: _wire.Progress) -> Answer:
        if first["status"] == "pending":
            await self.announce(first)
        answer = await answer_after(self.transport, first, self.ask_again, self.timeout, self.is_abandoned)
        if answer["status"] != "denied":
            self.context.grounds = answer["id"]
        return answer

    async def run(
        self,
        code: Callable[[Any], Any],
        is_failure: Callable[[Any], bool] = lambda _: False,
        recorded: Callable[[Any], Any] = lambda result: result,
        pauses: tuple[type[BaseException], ...] = (),
    ) -> Any:
        """Only after an admission. An exception in `pauses` does not end the action: the tool will be resumed."""
        if self.is_abandoned():
            gave_up = NoEffectError(_NOT_STARTED)
            await self._report(failure_of(self.id, gave_up))
            raise gave_up
        started = next(_moments)
        try:
            with self.context.entered(), setting(running_action, Action(self.id)):
                result, content = await finished(self.transport, code(self.arguments))
        except pauses:
            raise
        except BaseException as error:
            await self._report(failure_of(self.id, error, started=started))
            raise
        succeeded: _wire.EndActionRequest = {"action": self.id, "status": "ok"}
        await self._report(
            {**(failure_of(self.id, result) if is_failure(result) else succeeded), "result": recorded(content)}
        )
        return result

    def with_advice(self, failure: object) -> str:
        """The words of the tool's own failure, for a model that would otherwise try again."""
        if self.outcome != "unknown":
            return str(failure)
        advice = "Do not repeat it until a person has found out."
        return f"{failure} Action {self.id} may or may not have had its effect. {advice}"

    async def _report(self, ended: _wire.EndActionRequest) -> None:
        async def send(request: _wire.EndActionRequest) -> _wire.EndActionAnswer:
            return await self.transport.call(_wire.END_ACTION(request), self.context.token)

        self.outcome = await self.transport.shielded(report(send, ended))


async def answer_after(
    transport: Transport,
    first: _wire.Progress,
    ask: Callable[[], Awaitable[_wire.Progress]],
    timeout: float | None = None,
    is_abandoned: Callable[[], bool] = lambda: False,
) -> Answer:
    """The first answer that is not `pending`. A person may take hours, so it asks on through an outage."""
    end = time.monotonic() + (float("inf") if timeout is None else timeout)
    answer, poll, is_away = first, _FIRST_POLL / 2, False
    while answer["status"] == "pending":
        pending, poll = answer, min(poll * 2, _LONGEST_POLL)
        await transport.sleep(max(0, min(poll, end - time.monotonic())))
        if is_abandoned():
            raise _still_pending(pending)
        try:
            answer, is_away = await ask(), False
        except CustodyError as error:
            _raise_unless_worth_waiting(pending, error)
            if not is_away:
                log.warning(
                    "Action %s waits for Custody to return, until %s. %s", pending["id"], pending["deadline"], error
                )
            is_away = True
        if answer["status"] == "pending" and time.monotonic() >= end:
            raise _still_pending(answer)
    if answer["status"] not in ("admitted", "denied", "ok", "error", "unknown"):
        raise CustodyError(f"The server answered {answer['status']!r}, which is no verdict.", "unavailable")
    return answer


def _still_pending(pending: _wire.ProgressPending) -> PendingError:
    return PendingError(f"Action {pending['id']} is still pending. {pending['message']}", pending["id"])


def _raise_unless_worth_waiting(pending: _wire.ProgressPending, error: CustodyError) -> None:
    if not is_passing(error):
        raise error
    if datetime.now(timezone.utc) < datetime.fromisoformat(pending["deadline"].replace("Z", "+00:00")):
        return
    if pending.get("executor") != "committer":
        raise error
    # "Try again later" would invite a second effect where the committer may have brought the first.
    message = f"The committer may have run action {pending['id']}. Ask for its outcome before repeating it. {error}"
    raise UnknownOutcomeError(message) from error


def result_in(ended: _wire.ProgressOkOrErrorOrUnknown) -> Any:
    """For an action that ran elsewhere."""
    id, result = ended["id"], ended.get("result")
    if ended["status"] == "ok":
        return result
    if ended["status"] == "error":
        raise CustodyError(f"The committer ran action {id}, and it failed: {result}", "tool-failed")
    message = f"Action {id} may or may not have had its effect. A person must find out, and run `custody settle`."
    raise UnknownOutcomeError(message)


_moments = itertools.count(1)

_BAD_CONTENT = ("limit-exceeded", "invalid-input")
_LARGE_BYTES = 256 * 1024


def failure_of(
    action: str, failure: object, is_late: bool = False, started: int | None = None
) -> _wire.EndActionRequest:
    """What a tool raised or returned says this much of its effect. The server decides how a plain error reads."""
    code = getattr(failure, "code", None)
    # One that has ended another call since this one started came from a tool inside it, and speaks only for that tool.
    is_passed_on = started is not None and getattr(failure, "_custody_said_at", 0) > started
    if code == NoEffectError.code and not is_passed_on:
        if isinstance(failure, BaseException):
            vars(failure)["_custody_said_at"] = next(_moments)
        return {"action": action, "status": "error", "noEffect": True, "result": failure}
    # A tool that was cancelled or interrupted was stopped at a point that nobody chose.
    was_stopped = isinstance(failure, BaseException) and not isinstance(failure, Exception)
    is_unknown = is_late or was_stopped or code == UnknownOutcomeError.code
    return {"action": action, "status": "unknown" if is_unknown else "error", "result": failure}


def is_large(result: object) -> bool:
    return len(json.dumps(nearest_json(result))) > _LARGE_BYTES


async def report(
    send: Callable[[_wire.EndActionRequest], Awaitable[_wire.EndActionAnswer]], ended: _wire.EndActionRequest
) -> Status:
    """Gives the recorded outcome. It never raises: an error here would invite the caller to repeat the effect."""
    try:
        try:
            return (await send({**ended, "result": nearest_json(ended.get("result"))}))["outcome"]
        except Exception as error:
            # A busy server, or a proxy before it, may take a small request and not a large one.
            is_for_size = isinstance(error, CustodyError) and is_passing(error) and is_large(ended.get("result"))
            if isinstance(error, CustodyError) and error.code not in _BAD_CONTENT and not is_for_size:
                raise
            log.warning("The result of action %s was not recorded. %s", ended["action"], error)
            return (await send({**ended, "result": {"notRecorded": str(error)}}))["outcome"]
    except Exception as error:
        log.warning('Action %s ended as "%s", which could not be recorded. %s', ended["action"], ended["status"], error)
        return "unknown" if ended["status"] == "error" and not ended.get("noEffect") else ended["status"]


def with_keywords(code: Callable[..., Any]) -> Callable[[Any], Any]:
    """The arguments of a call are its function's keywords. Any other JSON is passed whole."""

    def call(arguments: Any) -> Any:
        if isinstance(arguments, Mapping):
            return code(**arguments)
        return code() if arguments is None else code(arguments)

    return call


def words_for_model(error: CustodyError) -> str:
    """Why a tool gave no result, and whether to try again."""
    if isinstance(error, DeniedError):
        if error.reason == "already-admitted":
            return f"This call was already started once, as action {error.id}, and was not run again. Do not repeat it."
        grounds = [error.reason, error.rule and f"rule {error.rule}", error.id and f"id {error.id}"]
        return f"Custody denied this, and nothing was run. {error} ({', '.join(filter(None, grounds))})"
    if isinstance(error, PendingError):
        return f"Custody holds this call as action {error.id}, and the wait ended first. Do not repeat it."
    if error.code == "tool-failed":
        return str(error)
    if error.code == "unknown-outcome":
        return f"{error} Do not repeat it."
    return f"Custody gave no verdict, so the tool was not started. {error}"
