"""The requests and answers of `custody serve`. scripts/generate_wire.py writes this file: do not edit it.

An optional field of a request may be None, which leaves it out.
"""

# fmt: off
# ruff: noqa
from collections.abc import Mapping, Sequence
from typing import Any, Literal

from typing_extensions import NotRequired, TypedDict

from ._operation import Operation


class OpenRunRequestTrigger(TypedDict):
    channel: NotRequired[str | None]
    content: NotRequired[Any]


class OpenRunRequest(TypedDict):
    agent: NotRequired[str | None]
    constraints: NotRequired[Sequence[str] | Mapping[str, str] | None]
    id: NotRequired[str | None]
    person: NotRequired[str | None]
    trace: NotRequired[str | None]
    trigger: OpenRunRequestTrigger


class OpenRunAnswerOpenedGrant(TypedDict):
    id: str
    token: str


class OpenRunAnswerOpenedStanding(TypedDict):
    agent: str
    id: str


class OpenRunAnswerOpened(TypedDict):
    grant: NotRequired[OpenRunAnswerOpenedGrant]
    id: str
    standing: NotRequired[OpenRunAnswerOpenedStanding]
    status: Literal["opened"]
    token: NotRequired[str]


class Denied(TypedDict):
    id: str
    message: str
    reason: str
    rule: NotRequired[str]
    status: Literal["denied"]


OPEN_RUN: Operation[OpenRunRequest, OpenRunAnswerOpened | Denied] = Operation("POST", "/v1/runs", takes_id=True)


class EndRunRequest(TypedDict):
    continues: NotRequired[Sequence[str] | None]
    error: NotRequired[Any]
    id: NotRequired[str | None]
    run: str
    status: Literal["ok", "error"]


class Recorded(TypedDict):
    id: str
    status: Literal["recorded"]


END_RUN: Operation[EndRunRequest, Recorded] = Operation("POST", "/v1/runs/{run}/end", takes_id=True)


class WhoAmIRequest(TypedDict):
    parent: NotRequired[str | None]
    run: NotRequired[str | None]


class WhoAmIAnswer(TypedDict):
    agent: str
    grant: NotRequired[str]
    parent: NotRequired[str]
    token: NotRequired[str]


WHO_AM_I: Operation[WhoAmIRequest, WhoAmIAnswer] = Operation("GET", "/v1/context", takes_id=False)


class DelegateRequest(TypedDict):
    agent: str
    budgets: NotRequired[Mapping[str, float] | None]
    carries: NotRequired[Sequence[str] | None]
    causes: NotRequired[Sequence[str] | None]
    dataClasses: NotRequired[Sequence[str] | None]
    expiresInMs: NotRequired[int | None]
    id: NotRequired[str | None]
    parent: NotRequired[str | None]
    run: NotRequired[str | None]
    task: NotRequired[Any]
    tools: NotRequired[Sequence[str] | None]


class DelegateAnswerOpenedGrant(TypedDict):
    id: str
    token: str


class DelegateAnswerOpenedStanding(TypedDict):
    agent: str
    id: str


class DelegateAnswerOpened(TypedDict):
    grant: NotRequired[DelegateAnswerOpenedGrant]
    id: str
    standing: NotRequired[DelegateAnswerOpenedStanding]
    status: Literal["opened"]
    token: NotRequired[str]


DELEGATE: Operation[DelegateRequest, DelegateAnswerOpened | Denied] = Operation("POST", "/v1/delegations", takes_id=True)


class HandOffRequest(TypedDict):
    agent: str
    budgets: NotRequired[Mapping[str, float] | None]
    carries: NotRequired[Sequence[str] | None]
    causes: NotRequired[Sequence[str] | None]
    content: NotRequired[Any]
    continues: NotRequired[bool | None]
    dataClasses: NotRequired[Sequence[str] | None]
    expiresInMs: NotRequired[int | None]
    id: NotRequired[str | None]
    parent: NotRequired[str | None]
    run: NotRequired[str | None]
    tools: NotRequired[Sequence[str] | None]


class HandOffAnswerOpenedGrant(TypedDict):
    id: str
    token: str


class HandOffAnswerOpenedStanding(TypedDict):
    agent: str
    id: str


class HandOffAnswerOpened(TypedDict):
    grant: NotRequired[HandOffAnswerOpenedGrant]
    id: str
    standing: NotRequired[HandOffAnswerOpenedStanding]
    status: Literal["opened"]
    token: NotRequired[str]


HAND_OFF: Operation[HandOffRequest, HandOffAnswerOpened | Denied] = Operation("POST", "/v1/handoffs", takes_id=True)


class DecideRequest(TypedDict):
    alternatives: NotRequired[Any]
    causes: NotRequired[Sequence[str] | None]
    chosen: NotRequired[Any]
    confidence: NotRequired[float | None]
    cost: NotRequired[float | None]
    id: NotRequired[str | None]
    inputTokens: NotRequired[int | None]
    model: NotRequired[str | None]
    outputTokens: NotRequired[int | None]
    parent: NotRequired[str | None]
    prompt: NotRequired[Any]
    promptVersion: NotRequired[str | None]
    question: NotRequired[Any]
    reasoning: NotRequired[Any]
    run: NotRequired[str | None]
    seed: NotRequired[int | str | None]
    temperature: NotRequired[float | None]
    type: NotRequired[str | None]


DECIDE: Operation[DecideRequest, Recorded | Denied] = Operation("POST", "/v1/decisions", takes_id=True)


class ReplyRequest(TypedDict):
    causes: NotRequired[Sequence[str] | None]
    content: NotRequired[Any]
    id: NotRequired[str | None]
    parent: NotRequired[str | None]
    run: NotRequired[str | None]


REPLY: Operation[ReplyRequest, Recorded] = Operation("POST", "/v1/replies", takes_id=True)


class ProposeActionRequest(TypedDict):
    arguments: NotRequired[Any]
    attempt: NotRequired[int | None]
    causes: NotRequired[Sequence[str] | None]
    committerOnly: NotRequired[bool | None]
    confidence: NotRequired[float | None]
    id: NotRequired[str | None]
    parent: NotRequired[str | None]
    rejoin: NotRequired[bool | None]
    run: NotRequired[str | None]
    tool: str


class ProgressAdmittedCall(TypedDict):
    arguments: Any
    timeoutMs: float
    tool: str


class ProgressAdmitted(TypedDict):
    call: NotRequired[ProgressAdmittedCall]
    id: str
    status: Literal["admitted"]


class ProgressPending(TypedDict):
    deadline: str
    executor: NotRequired[Literal["committer"]]
    id: str
    message: str
    status: Literal["pending"]
    waitsFor: Literal["approval", "committer"]


class ProgressOkOrErrorOrUnknown(TypedDict):
    id: str
    result: NotRequired[Any]
    status: Literal["ok", "error", "unknown"]


Progress = ProgressAdmitted | ProgressPending | ProgressOkOrErrorOrUnknown | Denied


PROPOSE_ACTION: Operation[ProposeActionRequest, Progress] = Operation("POST", "/v1/actions", takes_id=True)


class AdmitActionRequest(TypedDict):
    action: str
    id: NotRequired[str | None]


ADMIT_ACTION: Operation[AdmitActionRequest, Progress] = Operation("POST", "/v1/actions/{action}/admission", takes_id=True)


class EndActionRequest(TypedDict):
    action: str
    admission: NotRequired[str | None]
    noEffect: NotRequired[bool | None]
    result: NotRequired[Any]
    status: Literal["ok", "error", "unknown"]


class EndActionAnswer(TypedDict):
    id: str
    outcome: Literal["ok", "error", "unknown"]
    status: Literal["recorded"]


END_ACTION: Operation[EndActionRequest, EndActionAnswer] = Operation("POST", "/v1/actions/{action}/outcome", takes_id=False)


class GetCommitRequest(TypedDict):
    action: str


GET_COMMIT: Operation[GetCommitRequest, Progress] = Operation("GET", "/v1/commits/{action}", takes_id=False)


class ListCommitsRequest(TypedDict):
    tools: Sequence[str]


class ListCommitsAnswer(TypedDict):
    actions: Sequence[str]


LIST_COMMITS: Operation[ListCommitsRequest, ListCommitsAnswer] = Operation("POST", "/v1/commits/ready", takes_id=False)


class ReadStateRequest(TypedDict):
    id: NotRequired[str | None]
    key: str
    parent: NotRequired[str | None]
    run: NotRequired[str | None]


class ReadStateAnswerRead(TypedDict):
    id: str
    status: Literal["read"]
    value: NotRequired[Any]
    version: int


class ReadStateAnswerUnsettled(TypedDict):
    status: Literal["unsettled"]


READ_STATE: Operation[ReadStateRequest, ReadStateAnswerRead | ReadStateAnswerUnsettled | Denied] = Operation("POST", "/v1/state/reads", takes_id=True)


class WriteStateRequest(TypedDict):
    attempt: NotRequired[int | None]
    basedOn: int
    causes: NotRequired[Sequence[str] | None]
    dataClass: NotRequired[str | None]
    id: NotRequired[str | None]
    key: str
    overwrite: NotRequired[bool | None]
    parent: NotRequired[str | None]
    run: NotRequired[str | None]
    value: NotRequired[Any]


class WriteStateAnswerWrittenOrStale(TypedDict):
    id: str
    status: Literal["written", "stale"]
    version: int


class WriteStateAnswerUnsettled(TypedDict):
    status: Literal["unsettled"]


WRITE_STATE: Operation[WriteStateRequest, WriteStateAnswerWrittenOrStale | WriteStateAnswerUnsettled | Denied] = Operation("POST", "/v1/state/writes", takes_id=True)


class ClaimStateRequest(TypedDict):
    expiresInMs: NotRequired[int | None]
    id: NotRequired[str | None]
    key: str
    parent: NotRequired[str | None]
    run: NotRequired[str | None]


CLAIM_STATE: Operation[ClaimStateRequest, Recorded | Denied] = Operation("POST", "/v1/state/claims", takes_id=True)


class ReleaseStateRequest(TypedDict):
    claim: str
    id: NotRequired[str | None]
    parent: NotRequired[str | None]
    run: NotRequired[str | None]


RELEASE_STATE: Operation[ReleaseStateRequest, Recorded] = Operation("POST", "/v1/state/claims/{claim}/release", takes_id=True)
