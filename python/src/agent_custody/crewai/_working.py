import time
from collections.abc import Callable
from contextvars import ContextVar
from dataclasses import dataclass

from .._calls import Pending
from .._context import RunContext


@dataclass(eq=False)
class Working:
    """One agent's work on one task."""

    context: RunContext
    above: "Working | None"
    on_pending: Callable[[Pending], object] | None
    deadline: float
    """On the monotonic clock: when CrewAI gives the task up, though it leaves its thread running."""
    has_ended: bool = False
    decision: str | None = None
    """The model call that asked for the tools that are running now."""

    def is_abandoned(self) -> bool:
        return self.has_ended or time.monotonic() >= self.deadline or bool(self.above and self.above.is_abandoned())


working: ContextVar[Working | None] = ContextVar("custody_crewai", default=None)
