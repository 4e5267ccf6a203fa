"""What an agent records, other than its tool calls. Each function works over either transport."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, cast

from typing_extensions import TypedDict

from . import _wire
from ._context import RunContext, Session, log
from ._errors import CustodyError, unless_denied
from ._headers import read_headers, trace_in
from ._json import exact_json, nearest_json
from ._operation import Answer, Request
from ._transport import Transport

_READS_CITED = 5000


class RunOptions(TypedDict, total=False):
    channel: str | None
    """By which the trigger came, such as `email`."""
    person: str | None
    agent: str | None
    """With `person`: on whose behalf, and which agent. A grant's token says both."""
    token: str | None
    """A standing grant's token, in place of the one that the client was given."""
    constraints: Sequence[str] | Mapping[str, str] | None
    """What the work must respect: by id, or as a list, whose ids are `c1`, `c2` and so on."""
    traceparent: str | None
    """The W3C header of the request that brought the trigger, so that the run shares its trace id."""


class Decision(TypedDict, total=False):
    type: str | None
    question: object
    chosen: object
    alternatives: object
    reasoning: object
    prompt: object
    confidence: float | None
    model: str | None
    prompt_version: str | None
    temperature: float | None
    seed: int | str | None
    input_tokens: int | None
    output_tokens: int | None
    cost: float | None
    causes: Sequence[str] | None


class Narrowing(TypedDict, total=False):
    """What is left out is as wide as the sender's grant and the contract allow."""

    tools: Sequence[str] | None
    expires_in: float | None
    """In seconds."""
    data_classes: Sequence[str] | None
    budgets: Mapping[str, float] | None
    """A lower allowance for any of the contract's budgets, by name."""
    carries: Sequence[str] | None
    """The ids of the run's constraints that go with the work."""
    causes: Sequence[str] | None


class WriteOptions(TypedDict, total=False):
    overwrite: bool | None
    """Takes a stale write. It is still counted, and still a finding."""
    data_class: str | None
    causes: Sequence[str] | None
    attempt: int | None


class Record(NamedTuple):
    """One that was never written has version 0 and the value None."""

    id: str
    """The entry that records the read or write, for `causes`."""
    version: int
    value: Any


def _on_wire(options: Mapping[str, object], known: type) -> Any:
    """The server's names for these options. A mistyped one must not be dropped, since most of them narrow."""
    if unknown := options.keys() - known.__annotations__.keys():
        raise TypeError(f'"{unknown.pop()}" is not an option here. They are: {", ".join(known.__annotations__)}.')
    fields = dict(options)
    if (seconds := fields.pop("expires_in", None)) is not None:
        fields["expires_in_ms"] = round(cast(float, seconds) * 1000)
    return {name[0] + name.title().replace("_", "")[1:]: nearest_json(value) for name, value in fields.items()}


async def open_run(transport: Transport, session: Session, trigger: object, options: RunOptions) -> RunContext:
    _on_wire(options, RunOptions)
    token = options.get("token")
    trace = trace_in(options.get("traceparent"))
    content = {"channel": options.get("channel"), "content": nearest_json(trigger)}
    request: _wire.OpenRunRequest = {
        "person": options.get("person"),
        "agent": options.get("agent"),
        "trigger": cast(Any, {name: value for name, value in content.items() if value is not None}),
        "trace": trace,
        "constraints": options.get("constraints"),
    }
    opened = unless_denied(await transport.call(_wire.OPEN_RUN(request), token))
    context = RunContext(session, opened["id"], opened["id"], options.get("agent") or "", trace)
    if standing := opened.get("standing"):
        context.agent, context.grant = standing["agent"], standing["id"]
    if grant := opened.get("grant"):
        context.grant = grant["id"]
    context.token = opened.get("token")
    return context


async def join(transport: Transport, session: Session, headers: Mapping[str, str], token: str | None) -> RunContext:
    run, parent, trace, decision = read_headers(headers)
    token = session.server.token_or_own(token)
    found = await transport.call(_wire.WHO_AM_I({"run": run, "parent": parent}), token)
    grant = found.get("grant")
    token = found.get("token", token) if grant else None
    parent = found.get("parent", parent)
    return RunContext(session, run, parent, found["agent"], trace, grant, token, None, decision, decision)


@dataclass(frozen=True)
class Steps:
    transport: Transport
    context: RunContext

    async def end_run(self, error: BaseException | None) -> None:
        """It never raises, since the run's work is done."""
        run = self.context.run
        ending: _wire.EndRunRequest = {"run": run, "status": "ok", "continues": self.context.unfinished.steps(run)}
        if error is not None:
            ending = {**ending, "status": "error", "error": str(error) or type(error).__name__}
        try:
            await self.transport.call(_wire.END_RUN(ending), self.context.token)
        except CustodyError as failure:
            log.warning("The end of run %s was not recorded. %s", self.context.run, failure)

    async def decide(self, decision: Decision) -> str:
        context = self.context
        request: _wire.DecideRequest = _on_wire(decision, Decision)
        with context.lock:
            reads = dict(context.reads)
        if reads:
            request["causes"] = list(dict.fromkeys([*(decision.get("causes") or ()), *reads.values()]))
        id = unless_denied(await self._send(_wire.DECIDE(request)))["id"]
        with context.lock:
            context.reads = {key: read for key, read in context.reads.items() if reads.get(key) != read}
        context.decision = context.grounds = id
        return id

    async def delegate(self, agent: str, task: object, narrowing: Narrowing, id: str | None = None) -> RunContext:
        request: _wire.DelegateRequest = {"id": id, "agent": agent, "task": nearest_json(task)}
        request.update(_on_wire(narrowing, Narrowing))
        return self._beneath(agent, unless_denied(await self._send(_wire.DELEGATE(request))))

    async def hand_off(self, agent: str, content: object, narrowing: Narrowing, continues: bool) -> RunContext:
        request: _wire.HandOffRequest = {"agent": agent, "content": nearest_json(content), "continues": continues}
        request.update(_on_wire(narrowing, Narrowing))
        return self._beneath(agent, unless_denied(await self._send(_wire.HAND_OFF(request))))

    async def reply(self, content: object, causes: Sequence[str] | None = None) -> str:
        return (await self._send(_wire.REPLY({"content": nearest_json(content), "causes": causes})))["id"]

    async def read(self, key: str) -> Record:
        answer = unless_denied(await self._send(_wire.READ_STATE({"key": key})))
        # Only a record in a store of the user's own can be unsettled.
        assert answer["status"] != "unsettled"
        with self.context.lock:
            reads = self.context.reads
            reads.pop(key, None)
            reads[key] = answer["id"]
            if len(reads) > _READS_CITED:
                del reads[next(iter(reads))]
        return Record(answer["id"], answer["version"], answer.get("value"))

    async def write(self, key: str, value: object, based_on: int, options: WriteOptions) -> Record:
        request: _wire.WriteStateRequest = {"key": key, "value": exact_json(value, "value"), "basedOn": based_on}
        request.update(_on_wire(options, WriteOptions))
        request["causes"] = list(dict.fromkeys(filter(None, [*(options.get("causes") or ()), self.context.grounds])))
        answer = unless_denied(await self._send(_wire.WRITE_STATE(request)))
        assert answer["status"] != "unsettled"
        if answer["status"] == "stale":
            raise CustodyError(f'"{key}" is at version {answer["version"]}, not {based_on}. Read it again.', "conflict")
        return Record(answer["id"], answer["version"], request["value"])

    async def claim(self, key: str, expires_in: float | None) -> str:
        expires_in_ms = None if expires_in is None else round(expires_in * 1000)
        return unless_denied(await self._send(_wire.CLAIM_STATE({"key": key, "expiresInMs": expires_in_ms})))["id"]

    async def release(self, claim: str) -> None:
        try:
            await self._send(_wire.RELEASE_STATE({"claim": claim}))
        except CustodyError as error:
            log.warning("Claim %s stays until it expires. %s", claim, error)

    async def _send(self, request: Request[Answer]) -> Answer:
        placed = {**request.fields, "run": self.context.run, "parent": self.context.parent}
        return await self.transport.call(request.operation(placed), self.context.token)

    def _beneath(self, agent: str, opened: _wire.DelegateAnswerOpened | _wire.HandOffAnswerOpened) -> RunContext:
        above = self.context
        child = RunContext(
            above.session, above.run, opened["id"], agent, above.trace, above=above, unfinished=above.unfinished
        )
        if grant := opened.get("grant"):
            child.grant, child.token = grant["id"], grant["token"]
        return child
