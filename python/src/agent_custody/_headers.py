"""The context of a run, across processes. None of it confers anything: authority travels only as a grant's token."""

import hashlib
import re
from collections.abc import Mapping
from typing import NamedTuple
from urllib.parse import quote

from ._errors import CustodyError

_ID = re.compile(r"[0-9a-hjkmnp-tv-z]{24}")
_TRACEPARENT = re.compile(r"(?!ff)[0-9a-f]{2}-(?!0{32})([0-9a-f]{32})-(?!0{16})[0-9a-f]{16}-[0-9a-f]{2}(?:-|$)")


class Carried(NamedTuple):
    run: str
    parent: str
    trace: str | None
    decision: str | None


def write_headers(carried: Carried, agent: str) -> dict[str, str]:
    trace = carried.trace or _digest(carried.run)[:32]
    return {
        "traceparent": f"00-{trace}-{_digest(carried.parent)[32:48]}-01",
        "X-Agent-ID": quote(agent, safe="!*'()"),
        "X-Task-ID": carried.run,
        "X-Parent-Trace": carried.parent,
        "X-Decision-Version": carried.decision or "none",
    }


def read_headers(headers: Mapping[str, str]) -> Carried:
    values = {name.lower(): value for name, value in headers.items()}
    ids = {name: value for name, value in values.items() if _ID.fullmatch(str(value))}
    if "x-task-id" not in ids or "x-parent-trace" not in ids:
        raise CustodyError("These headers carry no run. Send those that `run.headers()` gives.", "invalid-input")
    trace = trace_in(values.get("traceparent"))
    return Carried(ids["x-task-id"], ids["x-parent-trace"], trace, ids.get("x-decision-version"))


def trace_in(traceparent: str | None) -> str | None:
    """The standard says to ignore a `traceparent` that is not valid."""
    found = _TRACEPARENT.match((traceparent or "").strip())
    return found[1] if found else None


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()
