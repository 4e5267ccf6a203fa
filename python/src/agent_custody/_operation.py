from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

Fields = TypeVar("Fields", bound=Mapping[str, Any])
Answer = TypeVar("Answer")


@dataclass(frozen=True)
class Operation(Generic[Fields, Answer]):
    """One route of the server, typed by what it takes and gives."""

    method: str
    path: str
    takes_id: bool
    """Whether its request carries an idempotency key."""

    def __call__(self, fields: Fields) -> "Request[Answer]":
        return Request(self, fields)


@dataclass(frozen=True)
class Request(Generic[Answer]):
    operation: Operation[Any, Answer]
    fields: Mapping[str, Any]
