"""HTTP to `custody serve`.

The client's logic is written once, as coroutines over a `Transport`. `Awaiting` suspends them as usual. `Blocking`
never does, so `block` can take such a coroutine to its end with no event loop.
"""

import asyncio
import json
import os
import random
import re
import time
from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable, Coroutine
from contextlib import suppress
from typing import Any, TypeVar, cast
from urllib.parse import quote

import httpx

from ._errors import CustodyError
from ._ids import new_id
from ._operation import Answer, Request

T = TypeVar("T")

_RETRY_WAITS = (0.1, 0.4)
_OVERLOADED_WAIT = 0.1

# A server that refuses in mid-upload may close the connection, and that would pass for an outage.
_REQUEST_MIB = 80


class Server:
    """Where the server is, and the connections to it."""

    def __init__(self, url: str | None, token: str | None, timeout: float, verify: Any) -> None:
        self.url = (os.environ.get("CUSTODY_SERVER", "") if url is None else url).strip().rstrip("/")
        self.token = os.environ.get("CUSTODY_TOKEN", "") if token is None else token
        self.timeout = timeout
        self._verify = httpx.create_ssl_context(verify=verify)
        self._connect()

    def _connect(self) -> None:
        self._process = os.getpid()
        # A proxy that the environment names for other traffic must not be sent tokens and arguments.
        self._client = httpx.Client(timeout=self.timeout, verify=self._verify, trust_env=False)
        self._async_client: httpx.AsyncClient | None = None
        self._loop: asyncio.AbstractEventLoop | None = None

    @property
    def client(self) -> httpx.Client:
        # A forked worker that shared its parent's connection could read the verdict on another's call.
        if self._process != os.getpid() and not self._client.is_closed:
            self._connect()
        return self._client

    def token_or_own(self, token: str | None) -> str:
        """An empty token is a mistake, and must not turn into the authority of whoever holds the client's own."""
        return self.token if token is None else token

    def adopt_running_loop(self) -> None:
        """Connections belong to the loop that opened them. Requests from any other go by way of a thread."""
        if self._loop is None or self._loop.is_closed():
            self._loop = asyncio.get_running_loop()
            self._async_client = httpx.AsyncClient(timeout=self.timeout, verify=self._verify, trust_env=False)

    def client_of_running_loop(self) -> httpx.AsyncClient | None:
        return self._async_client if self._loop is asyncio.get_running_loop() else None

    def request_for(self, request: Request[Any], token: str | None) -> httpx.Request:
        operation = request.operation
        token = self.token_or_own(token).strip()
        if not re.fullmatch(r"https?://[^@?#\s]+", self.url, re.IGNORECASE):
            message = "Give `url`, or set CUSTODY_SERVER, to the server's URL, such as http://127.0.0.1:4318."
            raise CustodyError(message, "invalid-input")
        if not re.fullmatch(r"[!-~]+", token):
            raise CustodyError("A server needs a token. Give `token`, or set CUSTODY_TOKEN.", "unauthenticated")
        if self.client.is_closed:
            raise CustodyError("This Custody has been closed.", "invalid-input")
        fields = {name: value for name, value in request.fields.items() if value is not None}
        if operation.takes_id:
            # The key is made here, since the server would make another for each try.
            fields.setdefault("id", new_id())
        url = self.url + re.sub(r"\{(\w+)\}", lambda name: _segment(fields.pop(name[1], "")), operation.path)
        headers = {"authorization": f"Bearer {token}", "content-type": "application/json"}
        if operation.method == "GET":
            return self.client.build_request("GET", url, headers=headers, params=fields)
        body = json.dumps(fields, separators=(",", ":"), ensure_ascii=False).encode(errors="backslashreplace")
        if len(body) > _REQUEST_MIB * 2**20:
            raise CustodyError(f"The request is larger than the limit of {_REQUEST_MIB} MiB.", "limit-exceeded")
        return self.client.build_request("POST", url, headers=headers, content=body)


class Transport(ABC):
    def __init__(self, server: Server) -> None:
        self.server = server

    @abstractmethod
    async def send(self, request: httpx.Request) -> httpx.Response: ...

    @abstractmethod
    async def sleep(self, seconds: float) -> None: ...

    @abstractmethod
    async def result_of(self, work: Awaitable[T]) -> T: ...

    @abstractmethod
    async def shielded(self, work: Coroutine[Any, Any, T]) -> T:
        """Does `work` even if the caller is being cancelled."""

    @abstractmethod
    async def unless_cancelled(self, work: Coroutine[Any, Any, T], undo: Callable[[T], Awaitable[None]]) -> T:
        """Gives the result of `work`. If the caller is cancelled first, `work` goes on, and `undo` gets its result."""

    async def call(self, request: Request[Answer], token: str | None = None) -> Answer:
        """Each operation that this client uses is harmless to send twice, by its idempotency key or by its nature."""
        prepared = self.server.request_for(request, token)
        waits = list(_RETRY_WAITS)
        deadline = time.monotonic() + self.server.timeout
        while True:
            retry_after = 0.0
            try:
                response = await self._response_to(prepared)
                retry_after = _seconds_in(response.headers.get("retry-after", ""))
                return cast(Answer, _answer_in(response, self.server.url))
            except CustodyError as error:
                is_in_time = time.monotonic() + retry_after < deadline
                if error.code == "overloaded" and is_in_time:
                    wait = _OVERLOADED_WAIT
                elif error.code == "unavailable" and waits and (is_in_time or not retry_after):
                    wait = waits.pop(0)
                else:
                    raise
            # Clients that were refused together must not all return together.
            await self.sleep(max(wait, retry_after) * random.uniform(1, 1.25))

    async def _response_to(self, request: httpx.Request) -> httpx.Response:
        try:
            return await self.send(request)
        except httpx.RequestError as error:
            is_slow = isinstance(error, httpx.TimeoutException)
            reason = f"no answer came in {self.server.timeout} s" if is_slow else str(error).rstrip(".") or repr(error)
            raise CustodyError(
                f"Custody at {self.server.url} could not be reached: {reason}.", "unavailable"
            ) from error


class Blocking(Transport):
    async def send(self, request: httpx.Request) -> httpx.Response:
        return self.server.client.send(request)

    async def sleep(self, seconds: float) -> None:
        time.sleep(seconds)  # noqa: ASYNC251

    async def result_of(self, work: Awaitable[T]) -> T:
        return asyncio.run(Awaiting(self.server).result_of(work))

    async def shielded(self, work: Coroutine[Any, Any, T]) -> T:
        return await work

    async def unless_cancelled(self, work: Coroutine[Any, Any, T], undo: Callable[[T], Awaitable[None]]) -> T:
        return await work


class Awaiting(Transport):
    async def send(self, request: httpx.Request) -> httpx.Response:
        if client := self.server.client_of_running_loop():
            return await client.send(request)
        return await asyncio.to_thread(self.server.client.send, request)

    async def sleep(self, seconds: float) -> None:
        await asyncio.sleep(seconds)

    async def result_of(self, work: Awaitable[T]) -> T:
        return await work

    async def shielded(self, work: Coroutine[Any, Any, T]) -> T:
        return await asyncio.shield(work)

    async def unless_cancelled(self, work: Coroutine[Any, Any, T], undo: Callable[[T], Awaitable[None]]) -> T:
        task = asyncio.create_task(work)
        try:
            return await asyncio.shield(task)
        except asyncio.CancelledError:
            with suppress(CustodyError):
                await undo(await task)
            raise


def block(work: Coroutine[Any, Any, T]) -> T:
    """The result of a coroutine that works over `Blocking`."""
    try:
        work.send(None)
    except StopIteration as done:
        return cast(T, done.value)
    except RuntimeError as error:
        # Python wraps a StopIteration that leaves a coroutine, and a tool's caller expects the tool's own error.
        if error.args == ("coroutine raised StopIteration",) and error.__cause__:
            raise error.__cause__ from None
        raise
    raise AssertionError("A blocking call was suspended.")


def _segment(value: str) -> str:
    # A URL would swallow these, and name another route.
    if value in ("", ".", ".."):
        raise CustodyError(f'"{value}" is not an id.', "invalid-input")
    return quote(value, safe="")


def _seconds_in(retry_after: str) -> float:
    return float(retry_after) if retry_after.isdecimal() else 0


def _answer_in(response: httpx.Response, url: str) -> object:
    """What answers may be a proxy in front of the server, or no Custody at all."""
    try:
        body = response.json()
    except ValueError:
        body = None
    match body:
        case {"error": {"code": str(code), "message": str(message)}}:
            raise CustodyError(message, code)
        case {"status": str(), "id": str()} | {"agent": str()} | {"actions": list()} if response.is_success:
            return body
    status = response.status_code
    raise CustodyError(
        f"{url} answered {status}, and not as Custody does. Check the server's URL, and any proxy before it.",
        {413: "limit-exceeded", 429: "overloaded"}.get(status, "unavailable"),
    )
