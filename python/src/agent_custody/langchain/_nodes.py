"""A node that works as another agent."""

import functools
import inspect
from collections.abc import Callable
from typing import Any

from langchain_core.runnables import Runnable, RunnableConfig, RunnableLambda

from .._adapting import Delegate, delegate_to, record_reply
from .._context import Session
from .._ids import new_id
from .._steps import Steps
from .._transport import Transport, block
from ._results import with_plain_messages


async def work_as(
    steps: Steps, to: Delegate, key: object, task: object, cause: str | None, work: Callable[[], Any]
) -> Any:
    """Does a delegate's work, and records what it gives back. One that is resumed keeps its grant."""
    child = await delegate_to(steps, to, key, with_plain_messages(task), cause)
    with child.entered():
        result = work()
        if inspect.isawaitable(result):
            result = await steps.transport.result_of(result)
    await record_reply(Steps(steps.transport, child), with_plain_messages(result))
    return result


def task_name(config: RunnableConfig) -> str:
    """LangGraph's name for the task that is running. A resumed task keeps it."""
    return str(config.get("configurable", {}).get("checkpoint_ns") or new_id())


def governed_node(session: Session, to: Delegate, node: Any) -> Any:
    async def start(transport: Transport, state: object, config: RunnableConfig, work: Callable[[], Any]) -> Any:
        context = session.require_context(to.agent)
        if to.agent == context.agent and not to.narrowing:
            return await result if inspect.isawaitable(result := work()) else result
        return await work_as(Steps(transport, context), to, task_name(config), state, context.decision, work)

    if isinstance(node, Runnable):

        def invoke(state: Any, config: RunnableConfig) -> Any:
            return block(start(session.blocking, state, config, lambda: node.invoke(state, config)))

        async def ainvoke(state: Any, config: RunnableConfig) -> Any:
            return await start(session.awaiting, state, config, lambda: node.ainvoke(state, config))

        return RunnableLambda(invoke, ainvoke, name=to.agent)

    signature = inspect.signature(node)
    takes_config = "config" in signature.parameters

    async def awaiting(state: Any, transport: Transport = session.awaiting, /, **given: Any) -> Any:
        config = given["config"] if takes_config else given.pop("config")
        return await start(transport, state, config, lambda: node(state, **given))

    def blocking(state: Any, /, **given: Any) -> Any:
        return block(awaiting(state, session.blocking, **given))

    is_async = inspect.iscoroutinefunction(node) or inspect.iscoroutinefunction(type(node).__call__)
    governed: Any = functools.wraps(node)(awaiting if is_async else blocking)
    # LangGraph reads the signature to learn what a node wants to be given, and this one needs the config.
    if not takes_config:
        config = inspect.Parameter("config", inspect.Parameter.KEYWORD_ONLY, annotation=RunnableConfig)
        parameters = sorted([*signature.parameters.values(), config], key=lambda each: each.kind)
        governed.__signature__ = signature.replace(parameters=parameters)
    return governed
