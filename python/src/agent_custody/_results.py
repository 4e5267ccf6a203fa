"""A tool may return before it has done its work. Its action must not end until it has."""

import inspect
from collections.abc import AsyncIterator
from typing import Any

from ._transport import Transport


async def finished(transport: Transport, returned: Any) -> tuple[Any, Any]:
    """Gives the result for the caller, and for the record. A generator is run to its end, and its items given again."""
    result = await transport.result_of(returned) if inspect.isawaitable(returned) else returned
    if inspect.isgenerator(result):
        items = list(result)
        return (item for item in items), items
    if inspect.isasyncgen(result):
        items = await transport.result_of(_collect(result))
        return _give_again(items), items
    return result, result


async def _collect(items: AsyncIterator[Any]) -> list[Any]:
    return [item async for item in items]


async def _give_again(items: list[Any]) -> AsyncIterator[Any]:
    for item in items:
        yield item
