"""The decorator that puts a function behind the gate."""

import asyncio
import functools
import inspect
from collections.abc import Callable, Collection, Sequence
from typing import Any, ParamSpec, TypeVar, cast, overload

from typing_extensions import TypedDict, Unpack

from ._calls import Call, Pending, words_for_model
from ._context import RunContext, Session
from ._errors import CustodyError
from ._transport import Transport, block

P = ParamSpec("P")
T = TypeVar("T")

GATED = "__custody_gated__"

# What frameworks give a tool beside the model's arguments, by package and class.
_FRAMEWORK_CONTEXTS = {("pydantic_ai", "RunContext"), ("agents", "RunContextWrapper")}


class WaitOptions(TypedDict, total=False):
    rejoin: bool
    """Picks up this grant's identical call if one is still held, as after a restart, in place of making another."""
    on_pending: Callable[[Pending], object] | None
    """Told once if the call must wait, for a person or for the committer."""
    timeout: float | None
    """Seconds after which the wait ends with a `PendingError`. By default it lasts until the proposal expires."""


class CallOptions(WaitOptions, total=False):
    causes: Sequence[str] | None
    """The ids of the decisions, actions or handoffs whose data this used."""
    confidence: float | None
    """From 0 to 1. It can raise the call's risk, to 1 minus itself, and never lowers it."""
    attempt: int | None
    """Which try this is, where the orchestration repeats a call."""


class ToolOptions(WaitOptions, total=False):
    omit: Collection[str]
    """Parameters that are not arguments of the call, such as a connection. They are neither judged nor recorded."""
    tell_model: bool
    """Returns a denial, a failure to reach the gate or an unknown outcome as text for a model, and raises none."""


class HasTools:
    _session: Session

    def _caller(self, tool: str) -> RunContext:
        return self._session.require_context(tool)

    @overload
    def tool(self, function: Callable[P, T], /) -> Callable[P, T]: ...

    @overload
    def tool(
        self, name: str | None = None, /, **options: Unpack[ToolOptions]
    ) -> Callable[[Callable[P, T]], Callable[P, T]]: ...

    def tool(self, given: Callable[..., Any] | str | None = None, /, **options: Unpack[ToolOptions]) -> Any:
        """Decorates a function or a coroutine function.

        Each call is recorded before it starts and, under a contract, must be admitted: it waits for any approval, and
        raises `DeniedError` on a no. Where the committer runs the tool, the function is never called.
        """

        def decorate(function: Callable[..., Any]) -> Callable[..., Any]:
            if isinstance(given, str):
                return _gated(self, given, function, options)
            self._session.reserve_name(function.__name__, function)
            return _gated(self, function.__name__, function, options)

        return decorate(given) if callable(given) else decorate


def _gated(owner: HasTools, name: str, function: Callable[..., Any], options: ToolOptions) -> Callable[..., Any]:
    signature = inspect.signature(function)
    omitted = {*options.get("omit", ()), *({"self", "cls"} & set(list(signature.parameters)[:1]))}
    waiting = cast(WaitOptions, {key: value for key, value in options.items() if key not in ("omit", "tell_model")})
    if unknown := [*(set(waiting) - set(WaitOptions.__annotations__)), *(omitted - set(signature.parameters))]:
        raise TypeError(f'"{unknown[0]}" is neither an option of tool() nor a parameter of "{name}".')
    if inspect.isgeneratorfunction(function) or inspect.isasyncgenfunction(function):
        raise TypeError(f'"{name}" is a generator, so its work would go on after its action had ended. Return a list.')

    async def through_gate(transport: Transport, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        bound = signature.bind(*args, **kwargs)
        bound.apply_defaults()
        has_started = False

        def start(judged: dict[str, Any]) -> Any:
            nonlocal has_started
            has_started = True
            _put_back(bound, judged)
            return function(*bound.args, **bound.kwargs)

        try:
            call = Call(transport, owner._caller(name), name, _arguments(bound, omitted), **waiting)
            return await call.perform(start)
        except Exception as error:
            if options.get("tell_model") and has_started and call.outcome == "unknown":
                return call.with_advice(error)
            if options.get("tell_model") and not has_started and isinstance(error, CustodyError):
                return words_for_model(error)
            raise

    async def awaiting(*args: Any, **kwargs: Any) -> Any:
        return await through_gate(owner._session.awaiting, args, kwargs)

    def blocking(*args: Any, **kwargs: Any) -> Any:
        # A plain wrapper passes on the coroutine of the function beneath it, and a caller in a loop will await that.
        if _is_async(inspect.unwrap(function)) and _is_in_loop():
            return awaiting(*args, **kwargs)
        return block(through_gate(owner._session.blocking, args, kwargs))

    gated = functools.wraps(function)(awaiting if _is_async(function) else blocking)
    setattr(gated, GATED, True)
    return gated


def _is_async(function: Callable[..., Any]) -> bool:
    return inspect.iscoroutinefunction(function) or inspect.iscoroutinefunction(type(function).__call__)


def _is_in_loop() -> bool:
    try:
        asyncio.get_running_loop()
    except RuntimeError:
        return False
    return True


def _arguments(bound: inspect.BoundArguments, omitted: set[str]) -> dict[str, Any]:
    """By name, with defaults filled in. Those of `**kwargs` stand beside the rest, as the caller wrote them."""
    named, extra = dict(bound.arguments), {}
    if (rest := _rest(bound)) is not None:
        extra = named.pop(rest)
    if shadowed := named.keys() & extra.keys():
        raise TypeError(f'"{shadowed.pop()}" was given both by position and by name.')
    kept = {name: value for name, value in named.items() if name not in omitted and not _is_framework_context(value)}
    return kept if rest in omitted else kept | extra


def _put_back(bound: inspect.BoundArguments, judged: dict[str, Any]) -> None:
    rest = _rest(bound)
    for name, value in judged.items():
        (bound.arguments[rest] if rest and name in bound.arguments[rest] else bound.arguments)[name] = value


def _rest(bound: inspect.BoundArguments) -> str | None:
    return next((each.name for each in bound.signature.parameters.values() if each.kind is each.VAR_KEYWORD), None)


def _is_framework_context(value: object) -> bool:
    return any(
        (kind.__module__.partition(".")[0], kind.__name__) in _FRAMEWORK_CONTEXTS for kind in type(value).__mro__
    )
