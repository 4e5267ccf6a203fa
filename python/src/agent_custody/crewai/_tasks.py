"""An agent's work on a task, as a delegation by whoever gave it the task."""

import inspect
import math
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from crewai.agents.agent_executor import AgentExecutor
from crewai.hooks import HookAborted

from .._adapting import Delegate, as_delegate, delegate_to, only_for_approval, record_reply
from .._calls import Pending
from .._context import RunContext, Session, setting
from .._errors import DeniedError
from .._steps import Steps
from .._transport import Transport
from ._tools import contract_name, gate_tools
from ._working import Working, working


class TaskDeniedError(DeniedError, HookAborted):
    """CrewAI tries a task again after any error but its own `HookAborted`."""


@dataclass(frozen=True)
class Governor:
    session: Session
    agents: Mapping[str, str | Delegate]
    on_pending: Callable[[Pending], object] | None

    async def work(
        self,
        transport: Transport,
        executor: AgentExecutor,
        inputs: dict[str, Any],
        invoke: Callable[[AgentExecutor, dict[str, Any]], Any],
    ) -> Any:
        agent: Any = executor.agent
        above = working.get()
        deadline = time.monotonic() + (agent.max_execution_time or math.inf)
        gate_tools(self.session, executor)
        try:
            caller = self.session.require_context(agent.role)
            context = await self._place(Steps(transport, caller), agent, inputs.get("input"), above)
        except DeniedError as denial:
            raise TaskDeniedError(str(denial), denial.reason, denial.id, denial.rule) from None
        work = Working(context, above, only_for_approval(self.on_pending), deadline)
        try:
            with context.entered(), setting(working, work):
                result = invoke(executor, inputs)
                result = await result if inspect.isawaitable(result) else result
        finally:
            work.has_ended = True
        if context is not caller:
            await record_reply(Steps(transport, context), result.get("output"))
        return result

    async def _place(self, steps: Steps, agent: Any, task: object, above: Working | None) -> RunContext:
        # A role may hold the crew's inputs, as in "{topic} Researcher".
        mapped = self.agents.get(agent.role) or self.agents.get(agent._original_role)
        to = as_delegate(mapped or contract_name(agent.role))
        caller = steps.context
        if to.agent == caller.agent and not to.narrowing:
            return caller
        # A crew that is started again in the same run finds each grant again, and with it any call that was held.
        occasion = [task, caller.count(caller.lasting_id(to.agent, task))]
        return await delegate_to(steps, to, occasion, task, above.decision if above else None)
