"""Python's values as JSON: exactly where they decide something, and nearly where they are only recorded."""

import base64
import dataclasses
import datetime
import enum
import math
import pathlib
import sys
import uuid
from collections.abc import Callable, Mapping, Set
from decimal import Decimal
from typing import Any

from ._errors import CustodyError

_CYCLE = "[circular]"


def exact_json(value: object, what: str) -> Any:
    """What is judged must be what runs, so a value that JSON cannot show in full is refused."""

    def refuse(odd: object, path: str) -> Any:
        kind = "a circular reference" if odd is _CYCLE else f"of type {type(odd).__name__}"
        kind = str(odd) if isinstance(odd, float | Decimal) else kind
        kind = "a mapping with a key that is not text" if isinstance(odd, Mapping) else kind
        raise CustodyError(f"{path} is {kind}, which JSON cannot hold exactly.", "invalid-input")

    return _as_json(value, what, refuse, is_exact=True)


def nearest_json(value: object) -> Any:
    return _as_json(value, "The content", _approximate, is_exact=False)


def _as_json(value: object, what: str, substitute: Callable[[Any, str], Any], is_exact: bool) -> Any:
    within: set[int] = set()

    def copy(value: Any, path: str) -> Any:
        if isinstance(value, enum.Enum):
            return copy(value.value, path)
        if value is None or isinstance(value, str | int):
            return value
        if isinstance(value, float | Decimal) and (number := _number(value)) is not None:
            return number
        if isinstance(value, datetime.date | datetime.time):
            return value.isoformat()
        if isinstance(value, uuid.UUID | pathlib.PurePath):
            return str(value)
        if id(value) in within:
            return substitute(_CYCLE, path)
        within.add(id(value))
        try:
            if isinstance(value, list | tuple):
                return [copy(item, f"{path}[{at}]") for at, item in enumerate(value)]
            members = _members(value, is_exact)
            if members is not None and all(isinstance(key, str) for key in members):
                return {key: copy(item, f"{path}.{key}") for key, item in members.items()}
            return copy(substitute(value, path), path)
        finally:
            within.remove(id(value))

    try:
        return copy(value, what)
    except RecursionError:
        raise CustodyError(f"{what} is nested too deeply.", "limit-exceeded") from None


def _number(value: float | Decimal) -> float | None:
    """JSON has one kind of number, so 1.0 is spelled 1, as the server will give it back."""
    if isinstance(value, Decimal) and not (value.is_finite() and Decimal(repr(float(value))) == value):
        return None
    number = float(value)
    if not math.isfinite(number):
        return None
    return int(number) if number.is_integer() and abs(number) < 2**53 else number


def _members(value: Any, is_exact: bool) -> Mapping[Any, Any] | None:
    if isinstance(value, Mapping):
        return value
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    # A program that has not imported Pydantic has none of its models.
    if (pydantic := sys.modules.get("pydantic")) and isinstance(value, pydantic.BaseModel):
        # A field that is excluded from output stays out of the record, unless a tool will act on it.
        fields = type(value).model_fields
        return {name: item for name, item in value if is_exact or name not in fields or not fields[name].exclude}
    return None


def _approximate(odd: object, _path: str) -> Any:
    if isinstance(odd, bytes | bytearray):
        return {"base64": base64.b64encode(odd).decode()}
    if isinstance(odd, Mapping):
        return list(odd.items())
    if isinstance(odd, Set):
        return list(odd)
    if isinstance(odd, BaseException):
        return {"name": type(odd).__name__, "message": str(odd)}
    try:
        return str(odd)
    except Exception:
        return object.__repr__(odd)
