"""The committer: the process that alone holds the write credentials, and runs what the gate has admitted."""

import asyncio
import inspect
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any

from . import _wire
from ._calls import failure_of, is_large, report, with_keywords
from ._context import Action, log, running_action, setting
from ._errors import CustodyError, is_passing
from ._ids import new_id
from ._operation import Answer, Request
from ._results import finished
from ._transport import Transport, block

Handlers = Mapping[str, Callable[..., Any]]

_POLL = 0.2
_RUNNING_AT_ONCE = 8
# How often a large result is sent to a server that answers other requests, before it is left out.
_LARGE_TRIES = 3


class _Committer:
    def __init__(self, transport: Transport, handlers: Handlers, is_stopping: Callable[[], bool]) -> None:
        self._transport = transport
        self._handlers = handlers
        self._is_stopping = is_stopping
        self._last_warning = ""

    async def ready(self) -> Sequence[str]:
        try:
            return (await self._transport.call(_wire.LIST_COMMITS({"tools": list(self._handlers)})))["actions"]
        except CustodyError as error:
            if not is_passing(error):
                raise
            self._warn(error)
            return []

    async def carry_out(self, action: str) -> None:
        admission = new_id()
        try:
            answer = await self._through_outage(_wire.ADMIT_ACTION({"id": admission, "action": action}))
        except CustodyError as error:
            return self._warn(error)
        if answer["status"] != "admitted" or "call" not in answer:
            return
        call = answer["call"]
        timeout = max(call["timeoutMs"], 0) / 1000
        deadline = time.monotonic() + timeout
        ended: _wire.EndActionRequest = {"action": action, "admission": admission, "status": "ok"}
        try:
            with setting(running_action, Action(action, timeout)):
                result = with_keywords(self._handlers[call["tool"]])(call["arguments"])
                _, ended["result"] = await finished(self._transport, result)
        except Exception as error:
            ended = {**failure_of(action, error, is_late=time.monotonic() >= deadline), "admission": admission}
        await report(lambda request: self._through_outage(_wire.END_ACTION(request)), ended)

    async def _through_outage(self, request: Request[Answer]) -> Answer:
        """An admission whose reply was lost, or an outcome that only this process knows, would else read `unknown`."""
        refusals = 0
        while True:
            try:
                return await self._transport.call(request)
            except CustodyError as error:
                if not is_passing(error) or self._is_stopping():
                    raise
                refusals += is_large(request.fields.get("result")) and await self._is_up()
                if refusals >= _LARGE_TRIES:
                    raise
                self._warn(error)
            await self._transport.sleep(_POLL)

    async def _is_up(self) -> bool:
        try:
            await self._transport.call(_wire.LIST_COMMITS({"tools": []}))
        except CustodyError:
            return False
        return True

    def _warn(self, error: CustodyError) -> None:
        if str(error) != self._last_warning:
            log.warning("%s", error)
        self._last_warning = str(error)


def commit_in_threads(transport: Transport, handlers: Handlers, stop: threading.Event, once: bool) -> None:
    leaving = threading.Event()
    committer = _Committer(transport, handlers, lambda: once or stop.is_set() or leaving.is_set())
    taken: dict[str, Future[None]] = {}
    pool = ThreadPoolExecutor(_RUNNING_AT_ONCE, "custody-committer")
    try:
        while not stop.is_set():
            taken = {action: work for action, work in taken.items() if not work.done()}
            for action in block(committer.ready()):
                if action not in taken:
                    taken[action] = pool.submit(lambda id: block(committer.carry_out(id)), action)
            if once:
                return pool.shutdown()
            stop.wait(_POLL)
    finally:
        leaving.set()
        # What is still queued has not been admitted, and stays ready for the next committer.
        pool.shutdown(cancel_futures=True)


async def commit_in_tasks(transport: Transport, handlers: Handlers, once: bool) -> None:
    is_leaving = False
    committer = _Committer(transport, {t: _awaitable(h) for t, h in handlers.items()}, lambda: once or is_leaving)
    running: dict[str, asyncio.Task[None]] = {}
    try:
        while True:
            for action in await committer.ready():
                running = {each: task for each, task in running.items() if not task.done()}
                if action in running:
                    continue
                if len(running) >= _RUNNING_AT_ONCE:
                    await asyncio.wait(running.values(), return_when=asyncio.FIRST_COMPLETED)
                running[action] = asyncio.create_task(committer.carry_out(action))
            if once:
                return
            await asyncio.sleep(_POLL)
    finally:
        is_leaving = True
        if running:
            await asyncio.wait(running.values())


def _awaitable(handler: Callable[..., Any]) -> Callable[..., Any]:
    """A plain function gets a thread, so that it holds up neither the loop nor the other actions."""

    async def in_thread(*args: Any, **kwargs: Any) -> Any:
        result = await asyncio.to_thread(lambda: handler(*args, **kwargs))
        return await result if inspect.isawaitable(result) else result

    return handler if inspect.iscoroutinefunction(handler) else in_thread
