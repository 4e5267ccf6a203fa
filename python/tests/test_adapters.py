"""The cases that every adapter must pass. test/scenarios/adapters.yaml explains them."""

import itertools
import json

import pytest

from agent_custody import Custody, CustodyError, _transport
from hosts import HOSTS, REQUEST, Stage, crew_of, langchain_parts, was_heard
from office import assert_matches, part_of, scenarios, shown

DATA = scenarios("adapters.yaml")
ORDERS = itertools.count(1)


def play(office, host, case, proxy=None):
    contract = DATA["contract"]
    for old, new in case.get("edit", []):
        assert old in contract
        contract = contract.replace(old, new)
    office.apply(contract, DATA["policies"])
    answered = set()

    def on_pending(pending):
        if pending.id in answered:
            return
        answered.add(pending.id)
        if case["whenHeld"] == "revoke":
            return office.revoke(run=run.id)
        (office.reject if case["whenHeld"] == "reject" else office.approve)(pending.id)
        if case["whenHeld"] == "commit":
            office.commit(refund=lambda **_: "committed")

    stage = Stage(case["turns"], case.get("refund"), on_pending)
    with Custody(proxy.url if proxy else office.url, office.grant("support")) as custody:
        go = HOSTS[host](custody, stage)
        with custody.run(REQUEST) as run:
            if proxy:
                proxy.fault = case["gate"]
            if proxy and proxy.fault == "slow":
                custody._session.server.client.timeout = 0.05
            try:
                assert not (go() and go()), "It was still paused after it was resumed."
            except (OSError, CustodyError) as error:
                # Some frameworks end the run with a tool's error.
                assert "The till broke" in str(error)
    return stage, office.actions(run.id)


@pytest.mark.parametrize("host", HOSTS)
@pytest.mark.parametrize("case", DATA["cases"], ids=lambda case: case["name"])
def test_case(office, host, case, request, monkeypatch):
    monkeypatch.setattr(_transport, "_RETRY_WAITS", (0, 0))
    # The cases share a ledger, which holds the repeat of an outside write whose outcome is unknown.
    case = json.loads(json.dumps(case).replace("A17", f"A17-{next(ORDERS)}"))
    stage, actions = play(office, host, case, request.getfixturevalue("proxy") if "gate" in case else None)

    assert sorted(stage.ran, key=json.dumps) == sorted(case["ran"], key=json.dumps)
    for expected in case["actions"]:
        matching = [action for action in actions if part_of(action, expected) == expected]
        assert matching, f"No action has {expected}"
        actions.remove(matching[0])
    assert actions == []
    assert [pattern for pattern in case.get("heard", []) if not was_heard(stage, pattern)] == []
    assert was_heard(stage, "may or may not have had its effect. Do not repeat it") == case.get("warned", False)


@pytest.mark.parametrize("host", ["crewai", "crewai-async", "langchain", "langchain-async", "langgraph"])
def test_links_each_step_to_the_model_call_that_asked_for_it(office, host):
    turns = {"support": [[["pass"]]], "payments": [[["refund", {"order": "A17", "cents": 900}]]]}
    _, [action] = play(office, host, {"turns": turns})

    trigger, delegation, _ = office.why(action["id"])
    assert_matches(trigger, {"person": "alice", "agent": "support", "content": REQUEST})
    assert_matches(delegation, {"kind": "delegation", "from": "support", "agent": "payments"})
    settings = {"model": "scripted", "temperature": 0.2, "seed": 7, "inputTokens": 11, "outputTokens": 3}
    for step, agent, asked in (delegation, "support", "payments"), (action, "payments", "refund"):
        [cause] = step["causes"]
        decision = office.why(cause)[-1]
        assert_matches(decision, {"kind": "decision", "agent": agent, **settings})
        assert REQUEST in json.dumps(decision["prompt"])
        assert asked in json.dumps(decision["chosen"])


@pytest.mark.parametrize("adapter", ["crewai", "langchain"])
def test_the_manuals_five_lines_govern_a_crew(office, adapter):
    program = shown("python", f"from agent_custody.{adapter} import govern")
    assert len([line for line in program.splitlines() if line]) <= 5
    office.apply(DATA["contract"], DATA["policies"])
    stage = Stage({"support": [[["refund", {"order": "A17", "cents": cents}]] for cents in (9000, 1)]})
    look_up, refund, model = langchain_parts(stage)

    def ask_payments(task: str):
        """Passes work on."""

    with Custody(office.url, office.grant("support")) as custody:
        names = {"custody": custody, "crew": crew_of(stage), "model": model("support"), "saver": None, "config": None}
        exec(program, names | {"look_up": look_up, "refund": refund, "ask_payments": ask_payments})
    assert stage.ran == [["refund", {"order": "A17", "cents": 1}]]
    assert was_heard(stage, "rule cap")
