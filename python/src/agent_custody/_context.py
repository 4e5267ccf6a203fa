"""Which agent is acting, in which run. It is held in a context variable, so it follows `await` and new tasks."""

import contextvars
import functools
import logging
import threading
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import ParamSpec, TypeVar

from ._errors import CustodyError, DeniedError
from ._ids import derived_id, new_id
from ._json import nearest_json
from ._transport import Awaiting, Blocking, Server

P = ParamSpec("P")
T = TypeVar("T")

log = logging.getLogger("agent_custody")

# The most that the end of a run may name.
_CONTINUED_STEPS = 10_000


class Session:
    """What all the runs of one client share."""

    def __init__(self, server: Server) -> None:
        self.server = server
        self.blocking = Blocking(server)
        self.awaiting = Awaiting(server)
        self.current: contextvars.ContextVar[RunContext | None] = contextvars.ContextVar("custody", default=None)
        self._definitions: dict[str, str] = {}

    def require_context(self, what: str) -> "RunContext":
        if context := self.current.get():
            return context
        raise DeniedError(
            f'"{what}" was started outside a run. Start it inside `custody.run()`, '
            "and wrap a thread's work in `agent_custody.carry()`."
        )

    def reserve_name(self, name: str, code: object, parameters: Iterable[str] = ()) -> None:
        """Two tools under one name would be one at the gate, and the riskier could run on the other's terms."""
        named = code if hasattr(code, "__qualname__") else type(code)
        definition = f"{named.__module__}.{getattr(named, '__qualname__', '')}({', '.join(sorted(parameters))})"
        if (other := self._definitions.setdefault(name, definition)) != definition:
            message = f'{other} and {definition} would both be "{name}" at the gate. Give each its own name.'
            raise CustodyError(message, "invalid-input")


@dataclass
class Unfinished:
    """The work of one run that will go on after the block which opened it."""

    handed_on: set[str] = field(default_factory=set)
    """The steps whose context was handed to another process."""
    paused: set[str] = field(default_factory=set)
    """The actions for which a framework has paused."""

    def steps(self, run: str) -> list[str] | None:
        """A resumed framework starts again from its first agent, so a pause leaves the whole run open."""
        return [run] if self.paused or len(self.handed_on) > _CONTINUED_STEPS else sorted(self.handed_on) or None


@dataclass(eq=False)
class RunContext:
    """One agent's place in a run."""

    session: Session = field(repr=False)
    run: str
    parent: str
    agent: str
    trace: str | None = None
    grant: str | None = None
    token: str | None = field(default=None, repr=False)
    above: "RunContext | None" = field(default=None, repr=False)
    decision: str | None = None
    grounds: str | None = None
    """Its latest decision or admitted action, which stands behind its next writes."""
    reads: dict[str, str] = field(default_factory=dict, repr=False)
    """By key, the entries of what it has read since its last decision."""
    unfinished: Unfinished = field(default_factory=Unfinished, repr=False)
    _counts: Counter[str] = field(default_factory=Counter, repr=False)
    lock: threading.Lock = field(default_factory=threading.Lock, repr=False)

    @contextmanager
    def entered(self) -> Iterator[None]:
        with setting(self.session.current, self):
            yield

    def acting(self) -> "RunContext":
        """A delegate that was handed this agent's tool calls it with its own authority, not with this agent's."""
        current = each = self.session.current.get()
        while each is not None and each is not self:
            each = each.above
        return current if each and current else self

    def lasting_id(self, *key: object) -> str:
        """The id of a request that may be made again in another process, where it finds the first one's entry."""
        # Nothing waits where there is no grant, and each request is recorded as it comes.
        return derived_id(self.token, nearest_json([self.run, *key])) if self.token else new_id()

    def count(self, key: str) -> int:
        """How often this was asked before, in this process."""
        with self.lock:
            self._counts[key] += 1
            return self._counts[key] - 1


@dataclass(frozen=True)
class Action:
    """The action that a tool or a committer's handler is carrying out."""

    id: str
    """The same in every attempt, so it serves as an idempotency key."""
    timeout: float | None = None
    """For a handler: the seconds that it had at its start. After them its action reads `unknown`."""


running_action: contextvars.ContextVar[Action | None] = contextvars.ContextVar("custody_action", default=None)


def current_action() -> Action:
    """Inside a gated tool or a committer's handler, the action that it is carrying out."""
    if action := running_action.get():
        return action
    raise LookupError("No action is running here. Call current_action() inside a gated tool or a handler.")


def carry(work: Callable[P, T]) -> Callable[P, T]:
    """Gives `work` the caller's run, in whichever thread it is called. Python starts a thread with no context."""
    context = contextvars.copy_context()

    @functools.wraps(work)
    def carried(*args: P.args, **kwargs: P.kwargs) -> T:
        return context.copy().run(work, *args, **kwargs)

    return carried


@contextmanager
def setting(variable: contextvars.ContextVar[T], value: T) -> Iterator[None]:
    before = variable.set(value)
    try:
        yield
    finally:
        variable.reset(before)
