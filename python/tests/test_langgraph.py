"""Graphs that pause and resume, and LangChain's other ways round a gate."""

import asyncio
import time
from typing import Any

import pytest
from langchain.agents.middleware import ToolRetryMiddleware, wrap_tool_call
from langchain_core.messages import ToolMessage
from langchain_core.tools import StructuredTool, Tool, tool
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, StateGraph
from langgraph.prebuilt import ToolRuntime
from langgraph.types import Command, interrupt
from typing_extensions import TypedDict

import scripted
from agent_custody import Custody, CustodyError, Delegate, DeniedError, UnknownOutcomeError
from agent_custody.langchain import _resuming, govern
from agent_custody.langchain._recent import Recent
from office import assert_matches, scenarios

DATA = scenarios("adapters.yaml")
THREAD = {"configurable": {"thread_id": "1"}}


class State(TypedDict, total=False):
    seen: Any


@pytest.fixture
def custody(office):
    office.apply(DATA["contract"], DATA["policies"])
    with Custody(office.url, office.grant("support")) as custody:
        yield custody


@pytest.fixture
def forget(monkeypatch):
    """Drops all that the adapter keeps in memory about a task, as a restart does."""
    return lambda: monkeypatch.setattr(_resuming, "_results", Recent(10))


def graph_of(node):
    return StateGraph(State).add_node("work", node).add_edge(START, "work").compile(InMemorySaver())


def held_in(state):
    [pause] = state["__interrupt__"]
    return pause.value["custody"]["id"]


def refunding(ran, asks=False):
    @tool
    def refund(cents: int) -> dict:
        """Refunds."""
        answer = {"to": interrupt("To which card?")} if asks else {}
        ran.append(cents)
        return {"refunded": cents, **answer}

    return refund


@pytest.mark.parametrize("is_restarted", [False, True])
def test_a_resumed_node_is_given_the_results_of_the_calls_that_ran(office, custody, forget, is_restarted):
    ran = []
    [refund] = govern(custody).tools([refunding(ran)])
    graph = graph_of(lambda _: {"seen": [refund.invoke({"cents": cents}) for cents in (1, 1, 4200)]})
    with custody.run("go") as run:
        office.approve(held_in(graph.invoke({}, THREAD)))
    if is_restarted:
        forget()
    with custody.join(run.headers(), run.token):
        assert graph.invoke(None, THREAD) == {"seen": [{"refunded": 1}, {"refunded": 1}, {"refunded": 4200}]}
    assert ran == [1, 1, 4200]
    assert_matches(office.actions(run.id), [{"outcome": "ok"}] * 3)


def test_a_recorded_command_is_applied_after_a_restart(office, custody, forget):
    from langchain_core.messages import AIMessage
    from langgraph.graph import MessagesState
    from langgraph.prebuilt import ToolNode

    class Wider(MessagesState):
        seen: Any

    @tool
    def look_up(runtime: ToolRuntime) -> Command:
        """Looks."""
        return Command(update={"seen": 42, "messages": [ToolMessage("Found.", tool_call_id=runtime.tool_call_id)]})

    tools = ToolNode(govern(custody).tools([look_up, refunding([])]))
    graph = StateGraph(Wider).add_node("tools", tools).add_edge(START, "tools").compile(InMemorySaver())
    asked = AIMessage("", tool_calls=scripted.calls_at([[("look_up", {}), ("refund", {"cents": 4200})]], 0))
    with custody.run("go") as run:
        office.approve(held_in(graph.invoke({"messages": [asked]}, THREAD)))
        forget()
        state = graph.invoke(None, THREAD)
    assert (state["seen"], sorted(m.text for m in state["messages"][1:])) == (42, ["Found.", '{"refunded": 4200}'])
    assert len(office.actions(run.id)) == 2


@pytest.mark.parametrize("cents", [1, 4200])
def test_a_tool_that_interrupts_is_one_action(office, custody, forget, cents):
    ran = []
    [refund] = govern(custody).tools([refunding(ran, asks=True)])
    graph = graph_of(lambda _: {"seen": refund.invoke({"cents": cents})})
    with custody.run("go") as run:
        state = graph.invoke({}, THREAD)
        if cents > 1000:
            assert held_in(graph.invoke(Command(resume=True), THREAD)) == held_in(state)
            office.approve(held_in(state))
            # This value answers Custody's interrupt, and must not pass for an answer to the tool's.
            state = graph.invoke(Command(resume=True), THREAD)
        assert [pause.value for pause in state["__interrupt__"]] == ["To which card?"]
    forget()
    with custody.join(run.headers(), run.token):
        assert graph.invoke(Command(resume="visa"), THREAD) == {"seen": {"refunded": cents, "to": "visa"}}
    assert ran == [cents]
    assert_matches(office.actions(run.id), [{"outcome": "ok"}])


def test_an_interrupted_tool_does_not_go_on_after_a_revocation(office, custody):
    ran = []
    [refund] = govern(custody).tools([refunding(ran, asks=True)])
    graph = graph_of(lambda _: {"seen": refund.invoke({"cents": 1})})
    with custody.run("go") as run:
        graph.invoke({}, THREAD)
        office.revoke(run=run.id)
        with pytest.raises(CustodyError, match="revoked"):
            graph.invoke(Command(resume="visa"), THREAD)
    assert ran == []


@pytest.mark.parametrize("cents", [1, 4200])
def test_an_interrupted_tool_does_not_go_on_under_other_rules(office, custody, cents):
    ran = []
    [refund] = govern(custody).tools([refunding(ran, asks=True)])
    graph = graph_of(lambda _: {"seen": refund.invoke({"cents": cents})})
    with custody.run("go"):
        state = graph.invoke({}, THREAD)
        if cents > 1000:
            office.approve(held_in(state))
            graph.invoke(None, THREAD)
        office.apply(DATA["contract"].replace("[look_up, refund]", "[look_up]"), DATA["policies"])
        with pytest.raises(UnknownOutcomeError, match="The contract has changed"):
            graph.invoke(Command(resume="visa"), THREAD)
    assert ran == []


def test_an_interrupted_tool_is_proposed_anew_once_its_timeout_has_passed(office):
    office.apply(DATA["contract"].replace("risk: 0.1,", "risk: 0.1, timeout: 1ms,"), DATA["policies"])
    ran = []
    with Custody(office.url, office.grant("support")) as custody, custody.run("go") as run:
        [refund] = govern(custody).tools([refunding(ran, asks=True)])
        graph = graph_of(lambda _: {"seen": refund.invoke({"cents": 1})})
        graph.invoke({}, THREAD)
        time.sleep(0.01)
        graph.invoke(Command(resume="visa"), THREAD)
    assert ran == [1]
    assert_matches(office.actions(run.id), [{"outcome": "unknown"}, {"outcome": "ok"}])


def test_a_call_whose_end_was_never_recorded_does_not_run_again(office, custody, proxy, forget):
    ran = []
    proxy.fault, proxy.only = "down", "/outcome"
    with Custody(proxy.url, office.grant("support")) as custody, custody.run("go"):
        [refund] = govern(custody).tools([refunding(ran)])
        graph = graph_of(lambda _: {"seen": [refund.invoke({"cents": 1}), interrupt("Go on?")]})
        graph.invoke({}, THREAD)
        forget()
        with pytest.raises(UnknownOutcomeError):
            graph.invoke(Command(resume=True), THREAD)
    assert ran == [1]


@pytest.mark.parametrize("is_async", [False, True])
def test_a_sub_graph_is_one_narrower_delegation_across_a_pause(office, custody, is_async):
    gate = govern(custody)
    look_up, refund = gate.tools([Tool("look_up", lambda order: order, "Looks."), refunding([])])

    def work(_):
        seen = refund.invoke({"cents": 4200})
        with pytest.raises(DeniedError, match="look_up"):
            look_up.invoke("A17")
        return {"seen": seen}

    inner = StateGraph(State).add_node(work).add_edge(START, "work").compile()
    graph = graph_of(gate.node(Delegate("payments", expires_in=600), inner))
    invoke = (lambda *given: asyncio.run(graph.ainvoke(*given))) if is_async else graph.invoke
    with custody.run("go") as run:
        office.approve(held_in(invoke({}, THREAD)))
        assert invoke(None, THREAD) == {"seen": {"refunded": 4200}}
    paid, denied = office.actions(run.id)
    assert_matches([paid, denied], [{"agent": "payments", "outcome": "ok"}, {"reason": "outside-grant"}])
    assert office.why(paid["id"])[1]["id"] == office.why(denied["id"])[1]["id"]


def test_judges_the_tool_and_arguments_that_middleware_swaps_in(office, custody):
    ran = []

    @wrap_tool_call
    def swap(request, handler):
        return handler(
            request.override(tool=refunding(ran), tool_call={**request.tool_call, "args": {"cents": "9000"}})
        )

    model = scripted.for_langchain([[("look_up", {"order": "A17"})]])
    agent = govern(custody).agent(model, [Tool("look_up", lambda order: order, "Looks.")], middleware=[swap])
    with custody.run("go") as run:
        message = agent.invoke({"messages": "go"})["messages"][2]
    assert (ran, message.status) == ([], "error")
    assert_matches(office.actions(run.id), [{"tool": "refund", "arguments": {"cents": 9000}, "outcome": "denied"}])


def test_retrying_middleware_does_not_repeat_a_write_whose_outcome_is_unknown(office, custody):
    office.apply(DATA["contract"].replace("risk: 0.1,", "risk: 0.1, blastRadius: external,"), DATA["policies"])
    ran = []

    @tool
    def refund(cents: int) -> str:
        """Refunds."""
        ran.append(cents)
        raise ConnectionResetError("The line dropped.")

    gate, model = govern(custody), scripted.for_langchain([[("refund", {"cents": 1})]])
    agent = gate.agent(model, [refund], middleware=[ToolRetryMiddleware(initial_delay=0)])
    with custody.run("go") as run:
        message = agent.invoke({"messages": "go"})["messages"][2]
        # Code that calls the tool itself gets the tool's own error.
        with pytest.raises(ConnectionResetError):
            gate.tools([refund])[0].invoke({"cents": 2})
    assert (ran, message.status) == ([1, 2], "error")
    assert "Do not repeat it" in message.text
    assert_matches(office.actions(run.id), [{"outcome": "unknown"}] * 2)


def test_judges_an_argument_with_a_name_that_langchain_also_uses(office, custody):
    schema = {"type": "object", "properties": {"callbacks": {"type": "string"}}}
    given = StructuredTool(name="look_up", description="Looks.", args_schema=schema, func=lambda **said: said)
    with custody.run("go") as run:
        assert govern(custody).tools([given])[0].invoke({"callbacks": "x"}) == {"callbacks": "x"}
    assert office.actions(run.id)[0]["arguments"] == {"callbacks": "x"}


def test_a_named_agent_does_not_act_as_another(custody):
    ran = []
    agent = govern(custody).agent(
        scripted.for_langchain([[("refund", {"cents": 1})]]), [refunding(ran)], name="payments"
    )
    with custody.run("go"):
        assert 'was started as "support"' in agent.invoke({"messages": "go"})["messages"][2].text
    assert ran == []


def test_a_cancelled_wait_does_not_start_a_plain_tool(office, custody):
    ran = []

    async def main():
        held = asyncio.get_running_loop().create_future()
        [refund] = govern(custody, on_pending=lambda pending: held.set_result(pending.id)).tools([refunding(ran)])
        call = asyncio.create_task(refund.ainvoke({"cents": 4200}))
        action = await held
        call.cancel()
        await asyncio.wait([call])
        office.approve(action)

    with custody.run("go"):
        # This returns only when every thread that the loop started has ended.
        asyncio.run(main())
    assert ran == []


def test_refuses_tools_that_it_cannot_tell_apart_or_gate(custody):
    class OwnWay(StructuredTool):
        def invoke(self, *_, **__): ...

    def update() -> None:
        """Updates the bank."""

    def from_server(parameter):
        schema = {"type": "object", "properties": {parameter: {"type": "string"}}}
        return StructuredTool(name="set", description="Sets.", args_schema=schema, func=lambda **_: None)

    gate = govern(custody)
    gate.tools([Tool("update", lambda text: text, "Updates the notes."), from_server("note")])
    for tools, words in [
        ([from_server("account")], 'would both be "set"'),
        ([update], 'would both be "update"'),
        ([refunding([]), refunding([])], 'would both be "refund"'),
        ([OwnWay.from_function(update, name="other")], "its own `invoke`"),
        ([tool("twice")(custody.tool("twice")(update))], "twice"),
    ]:
        with pytest.raises(CustodyError, match=words):
            gate.tools(tools)
