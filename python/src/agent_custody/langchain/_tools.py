"""LangChain's tools, with the gate between the parsing of their input and their code."""

import functools
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from types import MethodType
from typing import Any

from langchain_core.messages import ToolMessage
from langchain_core.runnables import RunnableConfig, ensure_config
from langchain_core.tools import BaseTool, StructuredTool, Tool

from .._adapting import Delegate, refuse_second_gate
from .._calls import Call, Pending, words_for_model
from .._context import RunContext, Session
from .._errors import CustodyError, DeniedError
from .._steps import Steps
from .._transport import Transport, block
from ._models import ModelRecorder, decision_behind
from ._nodes import work_as
from ._resuming import InDoubt, Own, Task

_ORIGINAL = "_custody_original"
_PARSED = "_custody_parsed"


@dataclass(frozen=True)
class _Parsed:
    """What the parsing of a call's input hands to the gate."""

    call_id: str | None
    names: list[str]
    """The keywords that the caller chose. The rest, such as the graph's state, are LangChain's."""


@dataclass(frozen=True)
class ToolGate:
    session: Session
    recorder: ModelRecorder
    delegates: Mapping[str, Delegate]
    on_pending: Callable[[Pending], object]

    def gated(self, given: BaseTool, agent: str | None) -> BaseTool:
        """A copy, so that its class, schema and settings stay what the framework expects."""
        tool: BaseTool = vars(given).get(_ORIGINAL, given)
        self._refuse_ungatable(tool)

        def parse(tool_input: Any, call_id: str | None) -> tuple[tuple[Any, ...], dict[str, Any]]:
            args, kwargs = tool._to_args_and_kwargs(tool_input, call_id)
            # LangChain's filter also drops two names that a model is free to use.
            chosen = {*tool._filter_injected_args(kwargs), "callbacks", "run_manager"}
            return args, {**kwargs, _PARSED: _Parsed(call_id, [name for name in kwargs if name in chosen])}

        @functools.wraps(tool._run)
        def run(*args: Any, **kwargs: Any) -> Any:
            return block(self._call(self.session.blocking, tool, tool._run, agent, args, kwargs))

        @functools.wraps(tool._arun)
        async def arun(*args: Any, **kwargs: Any) -> Any:
            return await self._call(self.session.awaiting, tool, tool._arun, agent, args, kwargs)

        copy = given.model_copy()
        vars(copy).update({_ORIGINAL: tool, "_to_args_and_kwargs": parse, "_run": run, "_arun": arun})
        # The usual one would wait for approval in a thread, which a cancellation cannot stop.
        vars(copy)["ainvoke"] = MethodType(BaseTool.ainvoke, copy)
        return copy

    def _refuse_ungatable(self, tool: BaseTool) -> None:
        for name in ("invoke", "ainvoke", "run", "arun"):
            if getattr(type(tool), name) not in [getattr(kind, name) for kind in (BaseTool, StructuredTool, Tool)]:
                message = f'"{tool.name}" has its own `{name}`, which could go round the gate. Put its work in `_run`.'
                raise CustodyError(message, "invalid-input")
        function = getattr(tool, "func", None) or getattr(tool, "coroutine", None)
        refuse_second_gate(tool.name, function or tool._run)
        # The tools of all MCP servers have the same function, so only their parameters tell them apart.
        self.session.reserve_name(tool.name, function or tool, tool.args)

    async def _call(
        self,
        transport: Transport,
        tool: BaseTool,
        code: Callable[..., Any],
        agent: str | None,
        args: tuple[Any, ...],
        kwargs: dict[str, Any],
    ) -> Any:
        parsed: _Parsed = kwargs.pop(_PARSED)
        # A tool that takes one string is given it by position.
        by_position = list(tool.args)[: len(args)]
        arguments = dict(zip(by_position, args, strict=True)) | {name: kwargs[name] for name in parsed.names}
        has_artifact = tool.response_format == "content_and_artifact"
        has_started = False

        def start(judged: dict[str, Any]) -> Any:
            nonlocal has_started
            has_started = True
            return code(*(judged[name] for name in by_position), **kwargs | {n: judged[n] for n in parsed.names})

        def with_artifact(content: object) -> object:
            return (content, None) if has_artifact else content

        try:
            context = self._context_of(tool.name, agent)
            cause = decision_behind(context, parsed.call_id)
            task = Task(_config_in(kwargs, parsed), context, [tool.name, arguments, parsed.call_id])
            if to := self.delegates.get(tool.name):
                steps = Steps(transport, context)
                return await work_as(steps, to, task.next_occasion(), arguments, cause, lambda: start(arguments))

            def call() -> Call:
                causes = [cause] if cause else None
                return Call(transport, context, tool.name, arguments, causes, on_pending=self.on_pending)

            result = await task.run_once(call, start, has_artifact)
            return result.value if isinstance(result, Own) else with_artifact(result)
        except InDoubt as doubt:
            failure, words = doubt.error, doubt.advice
        except CustodyError as error:
            if has_started:
                raise
            failure, words = error, words_for_model(error)
        # With no call id it was not a model that asked, and code would take words for a result.
        if parsed.call_id is None:
            raise failure
        return with_artifact(ToolMessage(words, name=tool.name, tool_call_id=parsed.call_id, status="error"))

    def _context_of(self, tool: str, agent: str | None) -> RunContext:
        """An agent that has a name may not act in another's, whose grant could be wider than its own."""
        context = self.session.require_context(tool)
        if agent in (None, context.agent):
            return context
        raise DeniedError(f'"{agent}" was started as "{context.agent}". Open the run as "{agent}", or delegate to it.')


def _config_in(kwargs: dict[str, Any], parsed: _Parsed) -> RunnableConfig:
    """Before Python 3.11 the config does not follow `await`, so the one that the tool is given is used too."""
    inherited = ensure_config()
    is_given = "config" in kwargs and "config" not in parsed.names
    return ensure_config(kwargs["config"]) if is_given and not inherited.get("configurable") else inherited
