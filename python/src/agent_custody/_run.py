"""One agent's place in a run, as programs see it. `Run` and `AsyncRun` have the same methods."""

from collections.abc import AsyncIterator, Awaitable, Callable, Iterator, Mapping, Sequence
from contextlib import asynccontextmanager, contextmanager
from typing import Any, TypeVar, cast

from typing_extensions import Unpack

from ._calls import Call, Outcome, outcome_in, with_keywords
from ._context import RunContext
from ._headers import Carried, write_headers
from ._steps import Decision, Narrowing, Record, Steps, WriteOptions
from ._tool import CallOptions, HasTools
from ._transport import Transport, block

T = TypeVar("T")


class _Run(HasTools):
    def __init__(self, transport: Transport, context: RunContext) -> None:
        self._session = context.session
        self._context = context
        self._steps = Steps(transport, context)

    def __repr__(self) -> str:
        return f"{type(self).__name__}(id={self.id!r}, agent={self.agent!r})"

    @property
    def id(self) -> str:
        """The run's id, which every agent in it shares."""
        return self._context.run

    @property
    def agent(self) -> str:
        return self._context.agent

    @property
    def grant(self) -> str | None:
        return self._context.grant

    @property
    def token(self) -> str | None:
        """Under a contract, the secret with which another process can `join` as this agent, in this run only."""
        return self._context.token

    def headers(self) -> dict[str, str]:
        """What another process needs to `join` here. They hold no token.

        Asking for them before the run's end keeps this agent's part open after it, for the contract's `runs.stayOpen`.
        """
        at = self._context
        at.unfinished.handed_on.add(at.parent)
        return write_headers(Carried(at.run, at.parent, at.trace, at.decision), at.agent)

    def _caller(self, tool: str) -> RunContext:
        return self._context.acting()

    async def _call(self, tool: str, code: Callable[..., Any], arguments: object, options: CallOptions) -> Any:
        call = Call(self._steps.transport, self._caller(tool), tool, arguments, **options)
        return await call.perform(with_keywords(code))

    async def _propose(self, tool: str, arguments: object, options: CallOptions) -> Outcome:
        call = Call(self._steps.transport, self._caller(tool), tool, arguments, **options)
        return outcome_in(await call.wait(await call.propose(committer_only=True)))


class State:
    """Versioned records that all the tenant's agents share. Every read and write is recorded."""

    def __init__(self, steps: Steps) -> None:
        self._steps = steps

    def read(self, key: str) -> Record:
        return block(self._steps.read(key))

    def write(self, key: str, value: object, *, based_on: int, **options: Unpack[WriteOptions]) -> Record:
        """If the record has moved on from `based_on`, it raises a `conflict`: read again. None empties the record."""
        return block(self._steps.write(key, value, based_on, options))

    @contextmanager
    def claim(self, key: str, *, expires_in: float | None = None) -> Iterator[None]:
        """Holds the record during the block. Another agent's claim meanwhile raises a `conflict`."""
        claim = block(self._steps.claim(key, expires_in))
        try:
            yield
        finally:
            block(self._steps.release(claim))


class Run(_Run):
    """Each method returns once what it recorded is durable. Those that give a `str` give the entry's id."""

    def __init__(self, context: RunContext) -> None:
        super().__init__(context.session.blocking, context)
        self.state = State(self._steps)

    def call(
        self,
        tool: str,
        code: Callable[..., T],
        arguments: Mapping[str, Any] | None = None,
        **options: Unpack[CallOptions],
    ) -> T:
        """One gated call of `code(**arguments)`, for options that differ from call to call."""
        return cast(T, block(self._call(tool, code, arguments, options)))

    def propose(self, tool: str, arguments: object = None, **options: Unpack[CallOptions]) -> Outcome:
        """Proposes a call that the committer runs, and waits for its end. A denial is a result here."""
        return block(self._propose(tool, arguments, options))

    def decide(self, **decision: Unpack[Decision]) -> str:
        """What this agent has read from state since its last decision is added to its `causes`."""
        return block(self._steps.decide(decision))

    @contextmanager
    def delegate(self, agent: str, task: object = None, **narrowing: Unpack[Narrowing]) -> Iterator["Run"]:
        """Does the block as another agent, whose authority is no wider than this one's."""
        child = block(self._steps.delegate(agent, task, narrowing))
        with child.entered():
            yield Run(child)

    def handoff(self, agent: str, content: object = None, **narrowing: Unpack[Narrowing]) -> str:
        """Records that this agent passed its output to another."""
        return block(self._steps.hand_off(agent, content, narrowing, continues=False)).parent

    @contextmanager
    def continue_as(self, agent: str, content: object = None, **narrowing: Unpack[Narrowing]) -> Iterator["Run"]:
        """A handoff whose receiver carries on in the block, with authority that is no wider than this agent's."""
        successor = block(self._steps.hand_off(agent, content, narrowing, continues=True))
        with successor.entered():
            yield Run(successor)

    def reply(self, content: object, *, causes: Sequence[str] | None = None) -> str:
        return block(self._steps.reply(content, causes))


class AsyncState:
    """See `State`."""

    def __init__(self, steps: Steps) -> None:
        self._steps = steps

    async def read(self, key: str) -> Record:
        return await self._steps.read(key)

    async def write(self, key: str, value: object, *, based_on: int, **options: Unpack[WriteOptions]) -> Record:
        return await self._steps.write(key, value, based_on, options)

    @asynccontextmanager
    async def claim(self, key: str, *, expires_in: float | None = None) -> AsyncIterator[None]:
        claim = await self._steps.claim(key, expires_in)
        try:
            yield
        finally:
            await self._steps.transport.shielded(self._steps.release(claim))


class AsyncRun(_Run):
    """See `Run`."""

    def __init__(self, context: RunContext) -> None:
        super().__init__(context.session.awaiting, context)
        self.state = AsyncState(self._steps)

    async def call(
        self,
        tool: str,
        code: Callable[..., Awaitable[T] | T],
        arguments: Mapping[str, Any] | None = None,
        **options: Unpack[CallOptions],
    ) -> T:
        return cast(T, await self._call(tool, code, arguments, options))

    async def propose(self, tool: str, arguments: object = None, **options: Unpack[CallOptions]) -> Outcome:
        return await self._propose(tool, arguments, options)

    async def decide(self, **decision: Unpack[Decision]) -> str:
        return await self._steps.decide(decision)

    @asynccontextmanager
    async def delegate(
        self, agent: str, task: object = None, **narrowing: Unpack[Narrowing]
    ) -> AsyncIterator["AsyncRun"]:
        child = await self._steps.delegate(agent, task, narrowing)
        with child.entered():
            yield AsyncRun(child)

    async def handoff(self, agent: str, content: object = None, **narrowing: Unpack[Narrowing]) -> str:
        return (await self._steps.hand_off(agent, content, narrowing, continues=False)).parent

    @asynccontextmanager
    async def continue_as(
        self, agent: str, content: object = None, **narrowing: Unpack[Narrowing]
    ) -> AsyncIterator["AsyncRun"]:
        successor = await self._steps.hand_off(agent, content, narrowing, continues=True)
        with successor.entered():
            yield AsyncRun(successor)

    async def reply(self, content: object, *, causes: Sequence[str] | None = None) -> str:
        return await self._steps.reply(content, causes)
