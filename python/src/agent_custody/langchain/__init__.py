"""Governs LangChain agents and LangGraph graphs."""

from collections.abc import Awaitable, Callable, Mapping, Sequence
from typing import Any, TypeVar

from langchain.agents import create_agent
from langchain.agents.middleware import AgentMiddleware, ToolCallRequest
from langchain_core.callbacks import BaseCallbackHandler
from langchain_core.language_models import BaseChatModel
from langchain_core.tools import BaseTool
from langchain_core.tools import tool as as_tool
from langgraph.graph.state import CompiledStateGraph

from .._adapting import Delegate, as_delegate, only_for_approval, refuse_shared_names
from .._calls import Pending
from .._client import AsyncCustody, Custody
from ._models import ModelRecorder
from ._nodes import governed_node
from ._tools import ToolGate

__all__ = ["Gate", "govern"]

T = TypeVar("T")


class Gate:
    """What `govern` gives."""

    def __init__(self, gate: ToolGate) -> None:
        self._gate = gate
        self.callbacks: list[BaseCallbackHandler] = [gate.recorder]
        """They record model calls. Give them to the outermost graph that `agent` did not make."""

    def agent(
        self, model: str | BaseChatModel, tools: Sequence[Any] = (), **parameters: Any
    ) -> CompiledStateGraph[Any, Any, Any, Any]:
        """`create_agent`, with its tools gated and model calls recorded. With a `name`, it works only as that agent."""
        name = parameters.get("name")
        middleware = [*parameters.pop("middleware", ()), _Innermost(self._gate, name)]
        agent = create_agent(model, self._gated(tools, name), middleware=middleware, **parameters)
        return agent.with_config(callbacks=self.callbacks)

    def tools(self, tools: Sequence[BaseTool | Callable[..., Any]]) -> list[BaseTool]:
        """Gated copies, for a `ToolNode` or for a node's own calls."""
        return self._gated(tools, None)

    def node(self, agent: str | Delegate, node: Any) -> Any:
        """A function or a sub-graph, as a node that works as `agent`. Each start of it is a delegation."""
        return governed_node(self._gate.session, as_delegate(agent), node)

    def _gated(self, given: Sequence[Any], agent: str | None) -> list[Any]:
        # A provider's own tool is a dictionary that only describes it.
        tools = [each if isinstance(each, BaseTool | dict) else as_tool(each) for each in given]
        refuse_shared_names(tool.name for tool in tools if isinstance(tool, BaseTool))
        return [self._gate.gated(tool, agent) if isinstance(tool, BaseTool) else tool for tool in tools]


class _Innermost(AgentMiddleware[Any, Any]):
    """Gates the tools that other middleware bring or swap in, after all of them have had their say."""

    def __init__(self, gate: ToolGate, agent: str | None) -> None:
        self._gate = gate
        self._agent = agent

    def wrap_tool_call(self, request: ToolCallRequest, handler: Callable[[ToolCallRequest], T]) -> T:
        return handler(request.override(tool=self._gate.gated(request.tool, self._agent)) if request.tool else request)

    async def awrap_tool_call(self, request: ToolCallRequest, handler: Callable[[ToolCallRequest], Awaitable[T]]) -> T:
        return await self.wrap_tool_call(request, handler)


def govern(
    custody: Custody | AsyncCustody,
    *,
    delegates: Mapping[str, str | Delegate] | None = None,
    on_pending: Callable[[Pending], object] | None = None,
) -> Gate:
    """`delegates` names the tools whose work is to run another agent. A call of one is a delegation, not an action.

    `on_pending` is told when a call waits for a person, and again if it is resumed and must wait on.
    """
    session = custody._session
    delegating = {tool: as_delegate(to) for tool, to in (delegates or {}).items()}
    return Gate(ToolGate(session, ModelRecorder(session), delegating, only_for_approval(on_pending)))
