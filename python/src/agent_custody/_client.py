"""The clients of `custody serve`. `Custody` and `AsyncCustody` have the same methods."""

import ssl
import threading
from collections.abc import AsyncIterator, Iterator, Mapping
from contextlib import asynccontextmanager, contextmanager

from typing_extensions import Self, Unpack

from . import _wire
from ._calls import Outcome, answer_after, outcome_in
from ._committer import Handlers, commit_in_tasks, commit_in_threads
from ._context import Session
from ._run import AsyncRun, Run
from ._steps import RunOptions, Steps, join, open_run
from ._tool import HasTools
from ._transport import Server, Transport, block


class _Client(HasTools):
    def __init__(
        self,
        url: str | None = None,
        token: str | None = None,
        *,
        timeout: float = 15,
        verify: ssl.SSLContext | bool = True,
    ) -> None:
        """`url` and `token` default to CUSTODY_SERVER and CUSTODY_TOKEN. Nothing is sent until they are needed.

        `timeout` is how many seconds to wait for each answer. Without one, the answer is no. `verify` is httpx's.
        """
        self._session = Session(Server(url, token, timeout, verify))


async def _outcome_of(transport: Transport, action: str, token: str | None, timeout: float | None) -> Outcome:
    async def ask() -> _wire.Progress:
        return await transport.call(_wire.GET_COMMIT({"action": action}), token)

    return outcome_in(await answer_after(transport, await ask(), ask, timeout))


class Custody(_Client):
    """A client for code that blocks. It is safe to share between threads."""

    @contextmanager
    def run(self, trigger: object, **options: Unpack[RunOptions]) -> Iterator[Run]:
        """Opens a run for what set it off, and does the block as its first agent."""
        transport = self._session.blocking
        context = block(open_run(transport, self._session, trigger, options))
        try:
            with context.entered():
                yield Run(context)
        except BaseException as error:
            block(Steps(transport, context).end_run(error))
            raise
        block(Steps(transport, context).end_run(None))

    @contextmanager
    def join(self, headers: Mapping[str, str], token: str | None = None) -> Iterator[Run]:
        """Carries on in another process, where `run.headers()` described. Under a contract it needs `run.token`."""
        context = block(join(self._session.blocking, self._session, headers, token))
        with context.entered():
            yield Run(context)

    def current(self) -> Run | None:
        """The calling agent's place in its run, if it has one."""
        context = self._session.current.get()
        return Run(context) if context else None

    def outcome_of(self, action: str, *, token: str | None = None, timeout: float | None = None) -> Outcome:
        """How one of this agent's actions ended, as after a restart. It waits for one that is the committer's."""
        return block(_outcome_of(self._session.blocking, action, token, timeout))

    def commit(self, handlers: Handlers, *, stop: threading.Event | None = None, once: bool = False) -> None:
        """Runs admitted actions with `handlers`, by tool. It needs a committer's token.

        After `stop` or an interrupt it takes no more, and returns when those that it took have ended. With `once` it
        takes only what is ready now.
        """
        commit_in_threads(self._session.blocking, handlers, stop or threading.Event(), once)

    def close(self) -> None:
        self._session.server.client.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


class AsyncCustody(_Client):
    """A client for asyncio. See `Custody`."""

    @property
    def _transport(self) -> Transport:
        self._session.server.adopt_running_loop()
        return self._session.awaiting

    @asynccontextmanager
    async def run(self, trigger: object, **options: Unpack[RunOptions]) -> AsyncIterator[AsyncRun]:
        transport = self._transport
        context = await open_run(transport, self._session, trigger, options)
        try:
            with context.entered():
                yield AsyncRun(context)
        except BaseException as error:
            await transport.shielded(Steps(transport, context).end_run(error))
            raise
        await transport.shielded(Steps(transport, context).end_run(None))

    @asynccontextmanager
    async def join(self, headers: Mapping[str, str], token: str | None = None) -> AsyncIterator[AsyncRun]:
        context = await join(self._transport, self._session, headers, token)
        with context.entered():
            yield AsyncRun(context)

    def current(self) -> AsyncRun | None:
        context = self._session.current.get()
        return AsyncRun(context) if context else None

    async def outcome_of(self, action: str, *, token: str | None = None, timeout: float | None = None) -> Outcome:
        return await _outcome_of(self._transport, action, token, timeout)

    async def commit(self, handlers: Handlers, *, once: bool = False) -> None:
        """It goes on until it is cancelled, and then lets the actions that it took end."""
        await commit_in_tasks(self._transport, handlers, once)

    async def aclose(self) -> None:
        server = self._session.server
        server.client.close()
        if client := server.client_of_running_loop():
            await client.aclose()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.aclose()
