"""The Python client of Custody. It asks a running `custody serve`, and holds no rule of its own."""

from ._adapting import Delegate
from ._calls import Outcome, Pending
from ._client import AsyncCustody, Custody
from ._context import Action, carry, current_action
from ._errors import CustodyError, DeniedError, NoEffectError, PendingError, UnknownOutcomeError
from ._run import AsyncRun, AsyncState, Run, State
from ._steps import Record

__all__ = [
    "Action",
    "AsyncCustody",
    "AsyncRun",
    "AsyncState",
    "Custody",
    "CustodyError",
    "Delegate",
    "DeniedError",
    "NoEffectError",
    "Outcome",
    "Pending",
    "PendingError",
    "Record",
    "Run",
    "State",
    "UnknownOutcomeError",
    "carry",
    "current_action",
]
