"""What the frameworks' adapters share."""

from collections.abc import Callable, Iterable

from typing_extensions import Unpack

from ._calls import Pending
from ._context import RunContext, log
from ._errors import CustodyError
from ._steps import Decision, Narrowing, Steps
from ._tool import GATED
from ._transport import Transport


class Delegate:
    """An agent's name in the contract, with what narrows its grant."""

    def __init__(self, agent: str, **narrowing: Unpack[Narrowing]) -> None:
        self.agent = agent
        self.narrowing = narrowing


def as_delegate(given: str | Delegate) -> Delegate:
    return Delegate(given) if isinstance(given, str) else given


async def delegate_to(steps: Steps, to: Delegate, key: object, task: object, cause: str | None) -> RunContext:
    """The delegate's place, with the same grant each time that `key` is the same. Its held calls wait under it."""
    narrowing: Narrowing = {"causes": [cause] if cause else None, **to.narrowing}
    return await steps.delegate(to.agent, task, narrowing, steps.context.lasting_id("delegation", to.agent, key))


async def record_reply(steps: Steps, content: object) -> None:
    """It never raises, since the delegate's work is done."""
    if content is None:
        return
    try:
        await steps.reply(content)
    except CustodyError as error:
        log.warning('A reply of "%s" was not recorded. %s', steps.context.agent, error)


async def record_model_call(transport: Transport, context: RunContext, call: Decision) -> str | None:
    """It never raises: the model has answered, and any tool that it wants must still pass the gate."""
    try:
        return await Steps(transport, context).decide(call)
    except CustodyError as error:
        log.warning("A model call was not recorded. %s", error)
        return None


def only_for_approval(on_pending: Callable[[Pending], object] | None) -> Callable[[Pending], object]:
    return lambda pending: on_pending(pending) if on_pending and pending.waits_for == "approval" else None


def refuse_shared_names(names: Iterable[str]) -> None:
    seen: set[str] = set()
    for name in names:
        if name in seen:
            raise CustodyError(
                f'Two tools would both be "{name}" at the gate. Give each its own name.', "invalid-input"
            )
        seen.add(name)


def refuse_second_gate(name: str, function: object) -> None:
    if getattr(function, GATED, False):
        message = f'"{name}" would be judged and approved twice. Take `@custody.tool` off it: the adapter gates it.'
        raise CustodyError(message, "invalid-input")
