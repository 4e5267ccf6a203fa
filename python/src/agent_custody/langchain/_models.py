"""Records model calls as decisions."""

from typing import Any
from uuid import UUID

from langchain_core.callbacks import BaseCallbackHandler
from langchain_core.messages import AIMessage, BaseMessage
from langchain_core.outputs import LLMResult

from .._adapting import record_model_call
from .._context import RunContext, Session, log
from .._steps import Decision
from .._transport import block
from ._recent import Recent

# Both are shared by all recorders, since a call can inherit several. To forget a tool call loses only its link.
_requests: Recent[Decision] = Recent(10_000)
_decisions: Recent[str] = Recent(50_000)


def decision_behind(context: RunContext, call_id: str | None) -> str | None:
    return _decisions.get((context.run, context.agent, call_id))


class ModelRecorder(BaseCallbackHandler):
    """LangChain waits for it, in a thread if need be, so a decision is in the ledger before its actions."""

    def __init__(self, session: Session) -> None:
        self._session = session

    def on_chat_model_start(
        self,
        serialized: dict[str, Any],
        messages: list[list[BaseMessage]],
        *,
        run_id: UUID,
        metadata: dict[str, Any] | None = None,
        **more: Any,
    ) -> None:
        sent, known = more.get("invocation_params") or {}, metadata or {}
        request: Decision = {
            "model": known.get("ls_model_name") or sent.get("model"),
            "temperature": known.get("ls_temperature", sent.get("temperature")),
            "seed": sent.get("seed"),
            "prompt": [plain(message) for message in messages[0]],
        }
        _requests.setdefault(run_id, request)

    def on_llm_end(self, response: LLMResult, *, run_id: UUID, **_: Any) -> None:
        call = _requests.pop(run_id)
        message = getattr(response.generations[0][0], "message", None)
        if call is None or not isinstance(message, AIMessage):
            return
        if (context := self._session.current.get()) is None:
            return log.warning("A model call was not recorded, since it was made outside a run.")
        call["model"] = message.response_metadata.get("model_name") or call["model"]
        call["chosen"] = plain(message)
        if usage := message.usage_metadata:
            call["input_tokens"], call["output_tokens"] = usage["input_tokens"], usage["output_tokens"]
        decision = block(record_model_call(self._session.blocking, context, call))
        for tool_call in message.tool_calls:
            # Some providers give every call the same id.
            _decisions.pop(key := (context.run, context.agent, tool_call["id"]))
            if decision:
                _decisions.setdefault(key, decision)

    def on_llm_error(self, error: BaseException, *, run_id: UUID, **_: Any) -> None:
        _requests.pop(run_id)


def plain(message: BaseMessage) -> dict[str, Any]:
    """In a form that LangChain takes back as a message."""
    role = "ai" if isinstance(message, AIMessage) else message.type
    optional = {name: getattr(message, name, None) for name in ("name", "tool_calls", "tool_call_id")}
    return {"role": role, "content": message.content} | {name: value for name, value in optional.items() if value}
