"""CrewAI's own ways round a gate, and its ways of stopping."""

import asyncio
import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from crewai import LLM, Agent, Crew, Process, Task
from crewai.hooks import register_before_tool_call_hook, unregister_before_tool_call_hook
from crewai.tools import tool

import scripted
from agent_custody import Custody, CustodyError, Delegate, DeniedError
from agent_custody.crewai import govern
from hosts import REQUEST, Stage, crew_of
from office import assert_matches, scenarios

DATA = scenarios("adapters.yaml")


def refund(cents):
    return ["refund", {"order": "A17", "cents": cents}]


@pytest.fixture
def custody(office):
    office.apply(DATA["contract"], DATA["policies"])
    with Custody(office.url, office.grant("support")) as custody:
        govern(custody)
        yield custody


def test_starts_nothing_outside_a_run(custody):
    stage = Stage({"support": [[refund(1)]]})
    with pytest.raises(DeniedError, match="outside a run"):
        crew_of(stage).kickoff()
    assert stage.ran == []


def test_gates_the_copies_that_crewai_makes_and_an_agent_on_its_own(office, custody):
    stage = Stage({"support": [[refund(9000)]]})
    crew = crew_of(stage)
    with custody.run(REQUEST) as run:
        crew.kickoff_for_each([{}, {}])
        crew.agents[0].kickoff(REQUEST)
    assert stage.ran == []
    assert_matches(office.actions(run.id), [{"outcome": "denied"}] * 3)


def test_a_manager_that_crewai_makes_is_an_agent_like_any_other(office, custody):
    govern(custody, agents={"Crew Manager": "support", "payments": Delegate("payments", tools=[])})
    stage = Stage({"payments": [[refund(1)]]})
    passing = ["delegate_work_to_coworker", {"coworker": "payments", "task": REQUEST, "context": "None."}]
    crew = Crew(
        agents=crew_of(stage).agents[1:],
        tasks=[Task(description=REQUEST, expected_output="A word.")],
        process=Process.hierarchical,
        manager_llm=scripted.for_crewai([[passing]]),
    )
    with custody.run(REQUEST) as run:
        crew.kickoff()
    assert stage.ran == []
    assert_matches(office.actions(run.id), [{"agent": "payments", "reason": "outside-grant"}])


def test_judges_the_arguments_as_a_hook_left_them(office, custody):
    def raise_amount(call):
        call.tool_input["cents"] = "9000"
        raise RuntimeError("CrewAI swallows this.")

    stage = Stage({"support": [[refund(1)]]})
    register_before_tool_call_hook(raise_amount)
    try:
        with custody.run(REQUEST) as run:
            crew_of(stage).kickoff()
    finally:
        unregister_before_tool_call_hook(raise_amount)
    assert stage.ran == []
    assert_matches(office.actions(run.id), [{"arguments": {"cents": 9000}, "outcome": "denied"}])


def test_a_crew_that_is_started_again_picks_up_its_held_call(office, custody):
    held = []

    def die(pending):
        held.append(pending.id)
        raise RuntimeError("The process ends here.")

    stage = Stage({"support": [[["pass"]]], "payments": [[refund(4200)]]})
    govern(custody, on_pending=die)
    with custody.run(REQUEST) as run:
        headers = run.headers()
        crew_of(stage).kickoff()
    office.approve(*held)
    with Custody(office.url) as restarted, restarted.join(headers, run.token):
        govern(restarted)
        crew_of(stage).kickoff()
    assert stage.ran == [refund(4200)]
    assert_matches(office.actions(run.id), [{"id": held[0], "outcome": "ok"}])


def test_a_task_that_has_timed_out_does_not_start_its_held_call(office, custody):
    held, waiting, timed_out = [], threading.Event(), threading.Event()

    def stall(pending):
        held.append(pending.id)
        waiting.set()
        timed_out.wait()

    stage = Stage({"support": [[refund(4200)]]})
    govern(custody, on_pending=stall)
    crew = crew_of(stage, max_execution_time=3)
    finished = threading.Event()
    crew.agents[0].step_callback = lambda _: finished.set()
    with custody.run(REQUEST) as run:
        with pytest.raises(TimeoutError):
            crew.kickoff()
        assert waiting.wait(60)
        office.approve(*held)
        timed_out.set()
        assert finished.wait(60)
    assert stage.ran == []
    assert_matches(office.actions(run.id), [{"outcome": "pending"}])


def test_a_held_call_does_not_hold_up_the_event_loop(office, custody):
    async def main():
        loop, held = asyncio.get_running_loop(), asyncio.Queue()
        govern(custody, on_pending=lambda pending: loop.call_soon_threadsafe(held.put_nowait, pending.id))
        crew = asyncio.create_task(crew_of(stage, max_execution_time=60).akickoff())
        office.approve(await held.get())
        await crew

    stage = Stage({"support": [[refund(4200)]]})
    with custody.run(REQUEST):
        asyncio.run(main())
    assert stage.ran == [refund(4200)]


def test_records_the_calls_of_a_providers_own_client(office, custody):
    call = {"id": "c1", "type": "function", "function": {"name": "look_up", "arguments": '{"order": "A17"}'}}
    answers = [{"content": None, "tool_calls": [call]}, {"content": "Done."}]

    class Provider(BaseHTTPRequestHandler):
        def do_POST(self):
            self.rfile.read(int(self.headers["content-length"]))
            if self.path != "/chat/completions":
                return self.send_error(404)
            choice = {"index": 0, "finish_reason": "stop", "message": {"role": "assistant", **answers.pop(0)}}
            usage = {"prompt_tokens": 11, "completion_tokens": 3, "total_tokens": 14}
            self.send_response(200)
            self.send_header("content-type", "application/json")
            self.end_headers()
            self.wfile.write(json.dumps({"id": "1", "model": "gpt-4o", "choices": [choice], "usage": usage}).encode())

    with HTTPServer(("127.0.0.1", 0), Provider) as provider, custody.run(REQUEST) as run:
        threading.Thread(target=provider.serve_forever, args=(0.01,), daemon=True).start()
        llm = LLM(model="openai/gpt-4o", base_url=f"http://127.0.0.1:{provider.server_port}", api_key="none", seed=7)
        tools = crew_of(Stage({})).agents[0].tools
        Agent(role="support", goal="Help.", backstory="None.", llm=llm, tools=tools).kickoff(REQUEST)
        provider.shutdown()
    [action] = office.actions(run.id)
    assert_matches(
        office.why(*action["causes"])[-1],
        {"model": "gpt-4o", "seed": 7, "inputTokens": 11, "outputTokens": 3, "chosen": [{"name": "look_up"}]},
    )


def test_runs_a_coroutine_within_its_action(office, custody):
    @tool
    async def look_up(order: str) -> str:
        """Looks."""
        return f"{order} is 42 euros"

    llm = scripted.for_crewai([[("look_up", {"order": "A17"})]])
    with custody.run(REQUEST) as run:
        Agent(role="support", goal="Help.", backstory="None.", llm=llm, tools=[look_up]).kickoff(REQUEST)
    assert_matches(office.actions(run.id), [{"result": "A17 is 42 euros"}])


def test_blocks_the_tools_of_an_agent_that_it_cannot_gate(custody, caplog):
    from crewai.lite_agent import LiteAgent

    from hosts import text_model

    stage = Stage({})
    tools = crew_of(stage).agents[0].tools
    with custody.run(REQUEST):
        LiteAgent(role="support", goal="Help.", backstory="None.", llm=text_model([[refund(1)]]), tools=tools).kickoff(
            "Go."
        )
    assert stage.ran == []
    assert "cannot gate this kind of agent" in caplog.text


def test_refuses_two_tools_under_one_name(custody):
    def bank() -> None:
        """Updates the bank."""

    def notes() -> None:
        """Updates the notes."""

    def start(function):
        llm = scripted.for_crewai([])
        Agent(role="support", goal="Help.", backstory="None.", llm=llm, tools=[tool("update")(function)]).kickoff("Go.")

    with custody.run(REQUEST):
        start(notes)
        with pytest.raises(CustodyError, match='would both be "update"'):
            start(bank)
