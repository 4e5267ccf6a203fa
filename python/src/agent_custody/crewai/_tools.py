"""CrewAI's tools, with the gate in their bodies."""

from typing import Any

from crewai.agents.agent_executor import AgentExecutor
from crewai.hooks import ToolCallHookContext
from crewai.tools.agent_tools.ask_question_tool import AskQuestionTool
from crewai.tools.agent_tools.deferred_tool_result_reader import DeferredToolResultReader
from crewai.tools.agent_tools.delegate_work_tool import DelegateWorkTool
from crewai.tools.base_tool import BaseTool, Tool
from crewai.tools.tool_failure import ToolFailure, failure_from_exception
from pydantic import PrivateAttr

from .._adapting import refuse_second_gate, refuse_shared_names
from .._calls import Call, words_for_model
from .._context import Session, log
from .._errors import CustodyError, DeniedError
from .._transport import block
from ._working import working

# The first two only start a coworker, which is a delegation. The last pages through a result that is already recorded.
_NOT_ACTIONS = (DelegateWorkTool, AskQuestionTool, DeferredToolResultReader)


def contract_name(name: str) -> str:
    return "_".join(name.split())


class GatedTool(BaseTool):
    _tool: BaseTool = PrivateAttr()

    def _run(self, /, **arguments: Any) -> Any:
        """It returns each failure, since CrewAI would run a tool that raises up to five more times."""
        has_started = False

        def start(judged: dict[str, Any]) -> Any:
            nonlocal has_started
            has_started = True
            # CrewAI's own `run` would parse the arguments a second time, and the result could differ.
            has_own_run = type(self._tool).run not in (BaseTool.run, Tool.run)
            return (self._tool.run if has_own_run else self._tool._run)(**judged)

        try:
            call = self._call(arguments)
            result = block(call.perform(start, lambda result: isinstance(result, ToolFailure)))
        except Exception as error:
            result = failure_from_exception(error)
            if not has_started:
                return ToolFailure(message=words_for_model(error)) if isinstance(error, CustodyError) else result
        if isinstance(result, ToolFailure):
            return result.model_copy(update={"message": call.with_advice(result.message)})
        return result

    def _call(self, arguments: dict[str, Any]) -> Call:
        if (work := working.get()) is None:
            raise DeniedError(f'"{self.name}" was called outside the task of an agent.')
        return Call(
            work.context.session.blocking,
            work.context,
            contract_name(self.name),
            arguments,
            causes=[work.decision] if work.decision else None,
            rejoin=True,
            on_pending=work.on_pending,
            is_abandoned=work.is_abandoned,
        )

    def format_output_for_agent(self, raw_result: Any) -> str:
        return self._tool.format_output_for_agent(raw_result)


def gate_tools(session: Session, executor: AgentExecutor) -> None:
    """CrewAI keeps two lists: one for a model's own tool calls, and one for calls that it reads out of text."""
    refuse_shared_names(contract_name(tool.name) for tool in executor.original_tools)
    executor.original_tools = [_gated(session, tool) for tool in executor.original_tools]
    executor.tools = [tool.to_structured_tool() for tool in executor.original_tools]


def _gated(session: Session, tool: BaseTool) -> BaseTool:
    if type(tool) in (GatedTool, *_NOT_ACTIONS):
        return tool
    function = getattr(tool, "func", None)
    refuse_second_gate(tool.name, function or tool._run)
    session.reserve_name(contract_name(tool.name), function or tool)
    fields: dict[str, Any] = {name: getattr(tool, name) for name in BaseTool.model_fields}
    # A result from CrewAI's cache would reach another agent with no verdict and no record.
    fields["cache_function"] = _never
    gated = GatedTool(**fields)
    gated._tool = tool
    return gated


def _never(_arguments: Any = None, _result: Any = None) -> bool:
    return False


def refuse_ungated(call: ToolCallHookContext) -> bool | None:
    """A hook that blocks any tool which did not come by way of `AgentExecutor`, such as a `LiteAgent`'s."""
    if call.tool is None or type(getattr(call.tool, "_original_tool", None)) in (GatedTool, *_NOT_ACTIONS):
        return None
    log.warning('"%s" was blocked, since Custody cannot gate this kind of agent. Use `crewai.Agent`.', call.tool_name)
    return False
