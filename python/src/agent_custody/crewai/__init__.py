"""Governs every CrewAI agent in the process.

CrewAI's hooks cannot carry the gate: it swallows their exceptions, and may run a tool several times under one. So the
gate stands in each tool's body. CrewAI also copies agents, restores them from checkpoints and makes some of its own,
so they are met at the one place that all pass through: `AgentExecutor`, as it starts on a task.
"""

from collections.abc import Callable, Mapping
from contextlib import ExitStack
from typing import Any

from crewai.agents.agent_executor import AgentExecutor
from crewai.hooks import register_before_tool_call_hook, unregister_before_tool_call_hook
from crewai.utilities.agent_utils import is_inside_event_loop

from .._adapting import Delegate
from .._calls import Pending
from .._client import AsyncCustody, Custody
from .._transport import block
from ._models import ModelRecorder, replace
from ._tasks import Governor
from ._tools import refuse_ungated

__all__ = ["govern"]

_in_force = ExitStack()


def govern(
    custody: Custody | AsyncCustody,
    *,
    agents: Mapping[str, str | Delegate] | None = None,
    on_pending: Callable[[Pending], object] | None = None,
) -> None:
    """From now on each agent's task is a delegation, its tools are gated, and its model calls are recorded.

    An agent's name in the contract is its role, with underscores for spaces, unless `agents` maps the role to another.
    `on_pending` is told when a call waits for a person. A second call of `govern` takes the place of the first.
    """
    _in_force.close()
    session = custody._session
    governor = Governor(session, agents or {}, on_pending)
    recorder = ModelRecorder(_in_force)
    invoke, invoke_async = AgentExecutor.invoke, AgentExecutor.invoke_async

    def governed_invoke(executor: AgentExecutor, inputs: dict[str, Any]) -> Any:
        if is_inside_event_loop():
            return executor.invoke_async(inputs)
        recorder.watch(executor.llm)
        return block(governor.work(session.blocking, executor, inputs, invoke))

    async def governed_invoke_async(executor: AgentExecutor, inputs: dict[str, Any]) -> Any:
        recorder.watch(executor.llm)
        return await governor.work(session.awaiting, executor, inputs, invoke_async)

    replace(_in_force, AgentExecutor, "invoke", governed_invoke)
    replace(_in_force, AgentExecutor, "invoke_async", governed_invoke_async)
    register_before_tool_call_hook(refuse_ungated)
    _in_force.callback(unregister_before_tool_call_hook, refuse_ungated)
