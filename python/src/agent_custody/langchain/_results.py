"""A tool's result as the ledger holds it, and back again for a node that is resumed in another process."""

from collections.abc import Mapping
from typing import Any

from langchain_core.messages import BaseMessage, ToolMessage
from langgraph.types import Command, Send

from ._models import plain

_COMMAND = "langgraph.Command"


def is_failure(result: object) -> bool:
    """A tool may return its failure as a message, alone or within a command or a list."""
    if isinstance(result, Command):
        return is_failure(list(result.update.values()) if isinstance(result.update, Mapping) else result.update)
    if isinstance(result, list | tuple):
        return any(is_failure(each) for each in result)
    return isinstance(result, ToolMessage) and result.status == "error"


def recorded(result: object) -> Any:
    return result.content if isinstance(result, ToolMessage) else with_plain_messages(result)


def with_plain_messages(value: object, depth: int = 4) -> Any:
    """Messages lie near the top of a state or an update. The depth also keeps a cycle from being followed."""
    if isinstance(value, BaseMessage):
        return plain(value)
    if isinstance(value, Command):
        goto = value.goto if isinstance(value.goto, list | tuple) else [value.goto]
        targets = [{"node": each.node, "arg": each.arg} if isinstance(each, Send) else each for each in goto]
        return {_COMMAND: with_plain_messages({"graph": value.graph, "update": value.update, "goto": targets}, 5)}
    if depth and isinstance(value, dict):
        return {key: with_plain_messages(item, depth - 1) for key, item in value.items()}
    if depth and isinstance(value, list | tuple):
        return [with_plain_messages(item, depth - 1) for item in value]
    return value


def restored(result: Any) -> Any:
    if isinstance(result, list):
        return [restored(each) for each in result]
    if not (isinstance(result, dict) and result.keys() == {_COMMAND}):
        return result
    command = result[_COMMAND]
    goto = [Send(**each) if isinstance(each, dict) else each for each in command["goto"]]
    return Command(graph=command["graph"], update=command["update"], goto=goto)
