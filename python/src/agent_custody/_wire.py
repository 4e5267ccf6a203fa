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


class OpenRunRequestExtraction(TypedDict):
    temperature: NotRequired[float | None]
    seed: NotRequired[int | str | None]
    inputTokens: NotRequired[int | None]
    outputTokens: NotRequired[int | None]
    cost: NotRequired[float | None]
    model: NotRequired[str | None]
    prompt: NotRequired[Any]
    chosen: NotRequired[Any]


class OpenRunRequest(TypedDict):
    id: NotRequired[str | None]
    person: NotRequired[str | None]
    agent: NotRequired[str | None]
    trigger: OpenRunRequestTrigger
    trace: NotRequired[str | None]
    constraints: NotRequired[Sequence[str] | Mapping[str, str] | None]
    extraction: NotRequired[OpenRunRequestExtraction | None]


class OpenRunAnswerOpenedGrant(TypedDict):
    id: str
    token: str
    tools: Sequence[str]
    expires: str


class OpenRunAnswerOpenedStanding(TypedDict):
    id: str
    agent: str


class BriefConstraintsItem(TypedDict):
    id: str
    text: str


class Brief(TypedDict):
    id: str
    version: int
    constraints: Sequence[BriefConstraintsItem]


class OpenRunAnswerOpened(TypedDict):
    status: Literal["opened"]
    id: str
    grant: NotRequired[OpenRunAnswerOpenedGrant]
    standing: NotRequired[OpenRunAnswerOpenedStanding]
    token: NotRequired[str]
    objectives: NotRequired[Brief]


class Denied(TypedDict):
    status: Literal["denied"]
    id: str
    reason: Literal["no-context", "unknown-kind", "stopped", "revoked", "suspended", "person-disabled", "grant-expired", "run-ended", "undeclared-agent", "undeclared-tool", "outside-grant", "withdrawn-tool", "data-class", "over-budget", "invalid-arguments", "policy", "policy-error", "check-failed", "no-approver", "rejected", "proposal-expired", "contract-changed", "already-admitted", "not-owner", "not-delegable", "not-narrowing", "too-deep"]
    message: str
    rule: NotRequired[str]


OPEN_RUN: Operation[OpenRunRequest, OpenRunAnswerOpened | Denied] = Operation("POST", "/v1/runs", takes_id=True)


class EndRunRequest(TypedDict):
    run: str
    id: NotRequired[str | None]
    status: Literal["ok", "error"]
    error: NotRequired[Any]
    continues: NotRequired[Sequence[str] | None]


class Recorded(TypedDict):
    status: Literal["recorded"]
    id: str


END_RUN: Operation[EndRunRequest, Recorded] = Operation("POST", "/v1/runs/{run}/end", takes_id=True)


class WhoAmIRequest(TypedDict):
    run: NotRequired[str | None]
    parent: NotRequired[str | None]


class WhoAmIAnswer(TypedDict):
    agent: str
    run: NotRequired[str]
    parent: NotRequired[str]
    grant: NotRequired[str]
    token: NotRequired[str]
    tools: NotRequired[Sequence[str]]
    objectives: NotRequired[Brief]


WHO_AM_I: Operation[WhoAmIRequest, WhoAmIAnswer] = Operation("GET", "/v1/context", takes_id=False)


class DelegateRequest(TypedDict):
    id: NotRequired[str | None]
    run: NotRequired[str | None]
    parent: NotRequired[str | None]
    agent: str
    tools: NotRequired[Sequence[str] | None]
    expiresInMs: NotRequired[int | None]
    dataClasses: NotRequired[Sequence[str] | None]
    budgets: NotRequired[Mapping[str, float] | None]
    task: NotRequired[Any]
    causes: NotRequired[Sequence[str] | None]
    carries: NotRequired[Sequence[str] | None]


class DelegateAnswerOpenedGrant(TypedDict):
    id: str
    token: str
    tools: Sequence[str]
    expires: str


class DelegateAnswerOpenedStanding(TypedDict):
    id: str
    agent: str


class DelegateAnswerOpened(TypedDict):
    status: Literal["opened"]
    id: str
    grant: NotRequired[DelegateAnswerOpenedGrant]
    standing: NotRequired[DelegateAnswerOpenedStanding]
    token: NotRequired[str]
    objectives: NotRequired[Brief]


DELEGATE: Operation[DelegateRequest, DelegateAnswerOpened | Denied] = Operation("POST", "/v1/delegations", takes_id=True)


class HandOffRequest(TypedDict):
    id: NotRequired[str | None]
    run: NotRequired[str | None]
    parent: NotRequired[str | None]
    agent: str
    tools: NotRequired[Sequence[str] | None]
    expiresInMs: NotRequired[int | None]
    dataClasses: NotRequired[Sequence[str] | None]
    budgets: NotRequired[Mapping[str, float] | None]
    content: NotRequired[Any]
    causes: NotRequired[Sequence[str] | None]
    carries: NotRequired[Sequence[str] | None]
    continues: NotRequired[bool | None]


class HandOffAnswerOpenedGrant(TypedDict):
    id: str
    token: str
    tools: Sequence[str]
    expires: str


class HandOffAnswerOpenedStanding(TypedDict):
    id: str
    agent: str


class HandOffAnswerOpened(TypedDict):
    status: Literal["opened"]
    id: str
    grant: NotRequired[HandOffAnswerOpenedGrant]
    standing: NotRequired[HandOffAnswerOpenedStanding]
    token: NotRequired[str]
    objectives: NotRequired[Brief]


HAND_OFF: Operation[HandOffRequest, HandOffAnswerOpened | Denied] = Operation("POST", "/v1/handoffs", takes_id=True)


class DecideRequest(TypedDict):
    type: NotRequired[str | None]
    model: NotRequired[str | None]
    promptVersion: NotRequired[str | None]
    temperature: NotRequired[float | None]
    seed: NotRequired[int | str | None]
    confidence: NotRequired[float | None]
    inputTokens: NotRequired[int | None]
    outputTokens: NotRequired[int | None]
    cost: NotRequired[float | None]
    id: NotRequired[str | None]
    run: NotRequired[str | None]
    parent: NotRequired[str | None]
    causes: NotRequired[Sequence[str] | None]
    question: NotRequired[Any]
    prompt: NotRequired[Any]
    chosen: NotRequired[Any]
    alternatives: NotRequired[Any]
    reasoning: NotRequired[Any]


DECIDE: Operation[DecideRequest, Recorded | Denied] = Operation("POST", "/v1/decisions", takes_id=True)


class ReplyRequest(TypedDict):
    id: NotRequired[str | None]
    run: NotRequired[str | None]
    parent: NotRequired[str | None]
    causes: NotRequired[Sequence[str] | None]
    content: NotRequired[Any]


REPLY: Operation[ReplyRequest, Recorded] = Operation("POST", "/v1/replies", takes_id=True)


class ProposeActionRequest(TypedDict):
    id: NotRequired[str | None]
    run: NotRequired[str | None]
    parent: NotRequired[str | None]
    tool: str
    arguments: NotRequired[Any]
    confidence: NotRequired[float | None]
    causes: NotRequired[Sequence[str] | None]
    attempt: NotRequired[int | None]
    rejoin: NotRequired[bool | None]
    committerOnly: NotRequired[bool | None]


class ProgressAdmittedCall(TypedDict):
    tool: str
    arguments: Any
    timeoutMs: float


class ProgressAdmitted(TypedDict):
    status: Literal["admitted"]
    id: str
    call: NotRequired[ProgressAdmittedCall]


class ProgressPending(TypedDict):
    status: Literal["pending"]
    id: str
    waitsFor: Literal["approval", "committer"]
    message: str
    deadline: str
    executor: NotRequired[Literal["committer"]]


class ProgressOkOrErrorOrUnknown(TypedDict):
    status: Literal["ok", "error", "unknown"]
    id: str
    result: NotRequired[Any]


Progress = ProgressAdmitted | ProgressPending | ProgressOkOrErrorOrUnknown | Denied


PROPOSE_ACTION: Operation[ProposeActionRequest, Progress] = Operation("POST", "/v1/actions", takes_id=True)


class AdmitActionRequest(TypedDict):
    action: str
    id: NotRequired[str | None]


ADMIT_ACTION: Operation[AdmitActionRequest, Progress] = Operation("POST", "/v1/actions/{action}/admission", takes_id=True)


class EndActionRequest(TypedDict):
    action: str
    status: Literal["ok", "error", "unknown"]
    noEffect: NotRequired[bool | None]
    result: NotRequired[Any]
    admission: NotRequired[str | None]


class EndActionAnswer(TypedDict):
    status: Literal["recorded"]
    id: str
    outcome: Literal["ok", "error", "unknown"]


END_ACTION: Operation[EndActionRequest, EndActionAnswer] = Operation("POST", "/v1/actions/{action}/outcome", takes_id=False)


class GetCommitRequest(TypedDict):
    action: str


GET_COMMIT: Operation[GetCommitRequest, Progress] = Operation("GET", "/v1/commits/{action}", takes_id=False)


class ListCommitsRequest(TypedDict):
    tools: Sequence[str]


class ListCommitsAnswer(TypedDict):
    actions: Sequence[str]


LIST_COMMITS: Operation[ListCommitsRequest, ListCommitsAnswer] = Operation("POST", "/v1/commits/ready", takes_id=False)


class ReadStateRequestSighting(TypedDict):
    fingerprint: str
    stamp: NotRequired[int | None]


class ReadStateRequest(TypedDict):
    id: NotRequired[str | None]
    run: NotRequired[str | None]
    parent: NotRequired[str | None]
    key: str
    store: NotRequired[str | None]
    sighting: NotRequired[ReadStateRequestSighting | None]


class ReadStateAnswerRead(TypedDict):
    status: Literal["read"]
    id: str
    version: int
    value: NotRequired[Any]


class ReadStateAnswerUnsettled(TypedDict):
    status: Literal["unsettled"]
    stamp: NotRequired[int]


READ_STATE: Operation[ReadStateRequest, ReadStateAnswerRead | ReadStateAnswerUnsettled | Denied] = Operation("POST", "/v1/state/reads", takes_id=True)


class WriteStateRequestSighting(TypedDict):
    fingerprint: str
    stamp: NotRequired[int | None]


class WriteStateRequest(TypedDict):
    id: NotRequired[str | None]
    run: NotRequired[str | None]
    parent: NotRequired[str | None]
    key: str
    store: NotRequired[str | None]
    sighting: NotRequired[WriteStateRequestSighting | None]
    value: NotRequired[Any]
    fingerprint: NotRequired[str | None]
    basedOn: int
    overwrite: NotRequired[bool | None]
    dataClass: NotRequired[str | None]
    causes: NotRequired[Sequence[str] | None]
    attempt: NotRequired[int | None]


class WriteStateAnswerWrittenOrStale(TypedDict):
    status: Literal["written", "stale"]
    id: str
    version: int


class WriteStateAnswerUnsettled(TypedDict):
    status: Literal["unsettled"]
    stamp: NotRequired[int]


WRITE_STATE: Operation[WriteStateRequest, WriteStateAnswerWrittenOrStale | WriteStateAnswerUnsettled | Denied] = Operation("POST", "/v1/state/writes", takes_id=True)


class ClaimStateRequest(TypedDict):
    id: NotRequired[str | None]
    run: NotRequired[str | None]
    parent: NotRequired[str | None]
    key: str
    store: NotRequired[str | None]
    expiresInMs: NotRequired[int | None]


CLAIM_STATE: Operation[ClaimStateRequest, Recorded | Denied] = Operation("POST", "/v1/state/claims", takes_id=True)


class ReleaseStateRequest(TypedDict):
    claim: str
    id: NotRequired[str | None]
    run: NotRequired[str | None]
    parent: NotRequired[str | None]


RELEASE_STATE: Operation[ReleaseStateRequest, Recorded] = Operation("POST", "/v1/state/claims/{claim}/release", takes_id=True)
