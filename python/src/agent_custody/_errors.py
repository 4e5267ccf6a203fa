from typing import TypeVar, cast

from . import _wire

Answer = TypeVar("Answer")


class CustodyError(Exception):
    """Its `code` is stable, and its message says what to do."""

    code: str

    def __init__(self, message: str, code: str | None = None) -> None:
        super().__init__(message)
        if code is not None:
            self.code = code


class DeniedError(CustodyError):
    """The gate said no, and nothing was run."""

    code = "denied"

    def __init__(
        self, message: str, reason: str = "no-context", id: str | None = None, rule: str | None = None
    ) -> None:
        super().__init__(message)
        self.reason = reason
        self.id = id
        """The entry that records it, for `custody why`. A call with no run at all leaves none."""
        self.rule = rule
        """The policy or budget that decided."""


class PendingError(CustodyError):
    """The wait ended before the gate's answer. The proposal stays open, and the committer may still run it."""

    code = "pending"

    def __init__(self, message: str, id: str = "") -> None:
        super().__init__(message)
        self.id = id


class UnknownOutcomeError(CustodyError):
    """An action may or may not have had its effect. A tool that cannot tell raises this too."""

    code = "unknown-outcome"


class NoEffectError(CustodyError):
    """A tool raises this to say that it failed and changed nothing, so that it may be called again."""

    code = "no-effect"


def unless_denied(answer: Answer | _wire.Denied) -> Answer:
    denial = cast(_wire.Denied, answer)
    if denial["status"] == "denied":
        raise DeniedError(denial["message"], denial["reason"], denial["id"], denial.get("rule"))
    return cast(Answer, answer)


def is_passing(error: CustodyError) -> bool:
    """Whether the server is away or busy, so that the same request may succeed later."""
    return error.code in ("unavailable", "overloaded")
