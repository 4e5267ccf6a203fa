"""Models that follow a script, so that the examples need no provider. Everything else in them is real.

A script is a list of turns, and a turn is a list of tool calls, each a name and its arguments. After its last turn a
model says "Done.". Its place in the script comes from the conversation, so it outlasts a restart.
"""

import json
from collections.abc import Sequence
from typing import Any

Script = Sequence[Sequence[tuple[str, dict[str, Any]]]]


def calls_at(script: Script, turn: int) -> list[dict[str, Any]]:
    calls = script[turn] if turn < len(script) else []
    return [{"id": f"call_{turn}_{at}", "name": name, "args": dict(args)} for at, (name, args) in enumerate(calls)]


def for_crewai(script: Script) -> Any:
    from crewai import BaseLLM

    class Scripted(BaseLLM):
        def call(self, messages: Any, *_: Any, **__: Any) -> Any:
            self._track_token_usage_internal({"prompt_tokens": 11, "completion_tokens": 3, "total_tokens": 14})
            calls = calls_at(script, sum(message["role"] == "assistant" for message in messages))
            return [
                {"id": call["id"], "function": {"name": call["name"], "arguments": json.dumps(call["args"])}}
                for call in calls
            ] or "Done."

        def get_input_tokens_count(self, *_: Any, **__: Any) -> int:
            return 11

        def supports_function_calling(self) -> bool:
            return True

    return Scripted(model="scripted", temperature=0.2, seed=7)


def for_langchain(script: Script) -> Any:
    from langchain_core.language_models import BaseChatModel
    from langchain_core.messages import AIMessage
    from langchain_core.outputs import ChatGeneration, ChatResult

    class Scripted(BaseChatModel):
        @property
        def _llm_type(self) -> str:
            return "scripted"

        @property
        def _identifying_params(self) -> dict[str, Any]:
            return {"model": "scripted", "temperature": 0.2, "seed": 7}

        def bind_tools(self, *_: Any, **__: Any) -> Any:
            return self

        def _generate(self, messages: Any, *_: Any, **__: Any) -> ChatResult:
            calls = calls_at(script, sum(message.type == "ai" for message in messages))
            usage = {"input_tokens": 11, "output_tokens": 3, "total_tokens": 14}
            answer = AIMessage("" if calls else "Done.", tool_calls=calls, usage_metadata=usage)
            return ChatResult(generations=[ChatGeneration(message=answer)])

    return Scripted()
