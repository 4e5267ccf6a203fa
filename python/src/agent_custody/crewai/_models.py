"""Records model calls as decisions.

CrewAI's hook is not told of an answer that asks for tools, and its events arrive later, on another thread. A decision
must be in the ledger before its actions, so the model's own methods are wrapped.
"""

import functools
import inspect
import threading
from collections.abc import Callable
from contextlib import ExitStack
from contextvars import ContextVar
from typing import Any

from crewai.llms.base_llm import BaseLLM
from crewai.types.usage_metrics import UsageMetrics
from crewai.utilities.agent_utils import extract_tool_call_info

from .._adapting import record_model_call
from .._context import setting
from .._steps import Decision
from .._transport import block
from ._working import Working, working

# The call that is under way. A model is shared between agents, so its own totals do not say who used what.
_under_way: ContextVar[tuple[Working, Decision] | None] = ContextVar("custody_crewai_model", default=None)


def replace(undoing: ExitStack, owner: type, name: str, method: object) -> None:
    """Replaces a method that `owner` itself defines, until `undoing` is closed."""
    undoing.callback(setattr, owner, name, vars(owner)[name])
    setattr(owner, name, method)


class ModelRecorder:
    def __init__(self, undoing: ExitStack) -> None:
        self._undoing = undoing
        self._watched: set[tuple[type, str]] = set()
        self._lock = threading.Lock()
        replace(undoing, BaseLLM, "_track_token_usage_internal", _counting(BaseLLM._track_token_usage_internal))

    def watch(self, model: object) -> None:
        with self._lock:
            for name in ("call", "acall"):
                owner = next((kind for kind in type(model).__mro__ if name in vars(kind)), None)
                if owner and (owner, name) not in self._watched:
                    self._watched.add((owner, name))
                    replace(self._undoing, owner, name, _recording(vars(owner)[name], is_async=name == "acall"))


def _recording(method: Callable[..., Any], is_async: bool) -> Callable[..., Any]:
    async def recorded(model: BaseLLM, /, *args: Any, **kwargs: Any) -> Any:
        work, outer = working.get(), _under_way.get()
        # A model that calls its base class, or another model, has still made one call.
        if work is None or (outer and outer[0] is work):
            answer = method(model, *args, **kwargs)
            return await answer if inspect.isawaitable(answer) else answer
        prompt = args[0] if args else kwargs.get("messages")
        call: Decision = {"model": model.model, "temperature": model.temperature, "seed": model.seed, "prompt": prompt}
        with setting(_under_way, (work, call)):
            answer = method(model, *args, **kwargs)
            answer = await answer if inspect.isawaitable(answer) else answer
        call["chosen"] = [_plain(each) for each in answer] if isinstance(answer, list) else answer
        session = work.context.session
        work.decision = await record_model_call(session.awaiting if is_async else session.blocking, work.context, call)
        return answer

    def blocking(model: BaseLLM, /, *args: Any, **kwargs: Any) -> Any:
        return block(recorded(model, *args, **kwargs))

    return functools.wraps(method)(recorded if is_async else blocking)


def _plain(tool_call: object) -> object:
    """Each provider has its own shape for a tool call."""
    found = extract_tool_call_info(tool_call)
    return dict(zip(("id", "name", "arguments"), found, strict=True)) if found else tool_call


def _counting(track: Callable[[BaseLLM, dict[str, Any]], None]) -> Callable[[BaseLLM, dict[str, Any]], None]:
    def counted(model: BaseLLM, usage_data: dict[str, Any]) -> None:
        track(model, usage_data)
        if (under_way := _under_way.get()) and (usage := UsageMetrics.from_provider_dict(usage_data)):
            call = under_way[1]
            call["input_tokens"] = (call.get("input_tokens") or 0) + usage.prompt_tokens
            call["output_tokens"] = (call.get("output_tokens") or 0) + usage.completion_tokens

    return counted
