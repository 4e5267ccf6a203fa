"""The crew of test/scenarios/adapters.yaml on each real framework. Only the models are scripted.

A host builds the crew and gives a function that runs it. That is called again after each pause, and returns whether
the framework has paused.
"""

import asyncio
import json
import re
from dataclasses import dataclass, field

import scripted
from agent_custody import NoEffectError, UnknownOutcomeError

REQUEST = "Refund order A17."


@dataclass
class Stage:
    turns: dict
    refund_does: str | None = None
    on_pending: object = None
    ran: list = field(default_factory=list)
    heard: list = field(default_factory=list)

    def script(self, agent, passing=None):
        return [[passing if call == ["pass"] else call for call in turn] for turn in self.turns.get(agent, [])]

    def look_up(self, order):
        self.ran.append(["look_up", {"order": order}])
        return "42 euros"

    def refund(self, order, cents, failure=None):
        self.ran.append(["refund", {"order": order, "cents": cents}])
        if self.refund_does == "doubt":
            raise UnknownOutcomeError("The till broke off.")
        if self.refund_does == "decline":
            raise NoEffectError("The till broke before it began.")
        if self.refund_does == "fail" and failure:
            return failure
        if self.refund_does:
            raise OSError("The till broke down.")
        return "refunded"


def crew_of(stage, model=scripted.for_crewai, **more):
    from crewai import Agent, Crew, Task
    from crewai.tools import tool
    from crewai.tools.tool_failure import ToolFailure

    @tool
    def look_up(order: str) -> str:
        """Finds an order."""
        return stage.look_up(order)

    @tool
    def refund(order: str, cents: int) -> str:
        """Refunds an order."""
        return stage.refund(order, cents, ToolFailure(message="The till is empty."))

    def agent(role, tools, **options):
        passing = ["delegate_work_to_coworker", {"coworker": "payments", "task": REQUEST, "context": "None."}]
        llm = model(stage.script(role, passing))
        answer = type(llm).call

        def call(self, messages, *args, **kwargs):
            stage.heard += [str(message["content"]) for message in messages if message["role"] in ("tool", "assistant")]
            return answer(self, messages, *args, **kwargs)

        type(llm).call = call
        return Agent(role=role, goal="Help.", backstory="None.", llm=llm, tools=tools, **options)

    support = agent("support", [look_up, refund], allow_delegation=True, **more)
    task = Task(description=REQUEST, expected_output="A word.", agent=support)
    return Crew(agents=[support, agent("payments", [refund])], tasks=[task], cache=True)


def text_model(script):
    """A model with no tool calls of its own, whose text CrewAI parses. It can ask for one call at a time."""
    from crewai import BaseLLM

    calls = [call for turn in script for call in turn]

    class Text(BaseLLM):
        def call(self, messages, *_, **__):
            if not calls:
                return "Thought: That is all.\nFinal Answer: Done."
            name, arguments = calls.pop(0)
            return f"Thought: Next.\nAction: {name}\nAction Input: {json.dumps(arguments)}"

        def supports_function_calling(self):
            return False

    return Text(model="scripted")


def crewai_host(model=scripted.for_crewai, is_async=False):
    def build(custody, stage):
        from agent_custody.crewai import govern

        govern(custody, on_pending=stage.on_pending)
        crew = crew_of(stage, model)
        return lambda: (asyncio.run(crew.akickoff()) if is_async else crew.kickoff()) and False

    return build


def langchain_parts(stage):
    from langchain_core.callbacks import BaseCallbackHandler
    from langchain_core.messages import ToolMessage
    from langchain_core.tools import tool
    from langgraph.prebuilt import ToolRuntime

    @tool
    def look_up(order: str) -> str:
        """Finds an order."""
        return stage.look_up(order)

    @tool
    def refund(order: str, cents: int, runtime: ToolRuntime):
        """Refunds an order."""
        failure = ToolMessage("The till is empty.", tool_call_id=runtime.tool_call_id, status="error")
        return stage.refund(order, cents, failure)

    class Listener(BaseCallbackHandler):
        def on_chat_model_start(self, _model, messages, **_):
            stage.heard += [message.text for message in messages[0] if message.type == "tool"]

    def model(agent):
        scripted_model = scripted.for_langchain(stage.script(agent, ["ask_payments", {"task": REQUEST}]))
        scripted_model.callbacks = [Listener()]
        return scripted_model

    return look_up, refund, model


def driving(graph, is_async=False):
    inputs = iter([{"messages": [("user", REQUEST)]}])
    config = {"configurable": {"thread_id": "1"}}

    def go():
        given = next(inputs, None)
        return "__interrupt__" in (
            asyncio.run(graph.ainvoke(given, config)) if is_async else graph.invoke(given, config)
        )

    return go


def langchain_host(is_async=False, can_pause=True):
    def build(custody, stage):
        from langchain_core.tools import tool
        from langgraph.checkpoint.memory import InMemorySaver

        from agent_custody.langchain import govern

        look_up, refund, model = langchain_parts(stage)
        gate = govern(custody, delegates={"ask_payments": "payments"}, on_pending=stage.on_pending)
        payments = gate.agent(model("payments"), [refund], name="payments")

        @tool
        def ask_payments(task: str) -> str:
            """Passes work on."""
            return payments.invoke({"messages": task})["messages"][-1].text

        checkpointer = InMemorySaver() if can_pause else None
        support = gate.agent(
            model("support"), [look_up, refund, ask_payments], name="support", checkpointer=checkpointer
        )
        return driving(support, is_async)

    return build


def langgraph_host(custody, stage):
    from langchain_core.messages import ToolMessage
    from langgraph.checkpoint.memory import InMemorySaver
    from langgraph.graph import END, START, MessagesState, StateGraph
    from langgraph.prebuilt import ToolNode

    from agent_custody.langchain import govern

    look_up, refund, model = langchain_parts(stage)
    gate = govern(custody, on_pending=stage.on_pending)

    def route(state):
        calls = state["messages"][-1].tool_calls
        return END if not calls else "payments" if calls[0]["name"] == "ask_payments" else "tools"

    def graph_of(agent, tools):
        asked = model(agent)
        graph = StateGraph(MessagesState)
        graph.add_node("model", lambda state: {"messages": [asked.invoke(state["messages"])]})
        graph.add_node("tools", ToolNode(gate.tools(tools)))
        return graph.add_edge(START, "model").add_conditional_edges("model", route).add_edge("tools", "model")

    payments = graph_of("payments", [refund]).compile()

    def ask_payments(state: MessagesState):
        [call] = state["messages"][-1].tool_calls
        answer = payments.invoke({"messages": call["args"]["task"]})["messages"][-1]
        return {"messages": [ToolMessage(answer.text, tool_call_id=call["id"])]}

    support = graph_of("support", [look_up, refund]).add_node("payments", gate.node("payments", ask_payments))
    return driving(support.add_edge("payments", "model").compile(InMemorySaver()).with_config(callbacks=gate.callbacks))


def pydantic_ai_host(custody, stage):
    from pydantic_ai import Agent, RunContext
    from pydantic_ai.messages import ModelResponse, TextPart, ToolCallPart, ToolReturnPart
    from pydantic_ai.models.function import FunctionModel

    @custody.tool(tell_model=True)
    async def look_up(order: str) -> str:
        return stage.look_up(order)

    # Pydantic AI runs a plain function in a thread.
    @custody.tool(tell_model=True, on_pending=stage.on_pending)
    def refund(context: RunContext, order: str, cents: int) -> str:
        assert context.tool_name == "refund"
        return stage.refund(order, cents)

    async def ask_payments(task: str) -> str:
        with custody.current().delegate("payments", task):
            return (await payments.run(task)).output

    def model(agent):
        def answer(messages, _):
            stage.heard += [str(part.content) for part in messages[-1].parts if isinstance(part, ToolReturnPart)]
            turn = sum(isinstance(message, ModelResponse) for message in messages)
            calls = scripted.calls_at(stage.script(agent, ["ask_payments", {"task": REQUEST}]), turn)
            return ModelResponse([ToolCallPart(c["name"], c["args"], c["id"]) for c in calls] or [TextPart("Done.")])

        return FunctionModel(answer)

    payments = Agent(model("payments"), tools=[refund])
    support = Agent(model("support"), tools=[look_up, refund, ask_payments])
    return lambda: asyncio.run(support.run(REQUEST)) and False


def openai_agents_host(custody, stage):
    from agents import Agent, Model, ModelResponse, RunContextWrapper, Runner, Usage, function_tool
    from openai.types.responses import ResponseFunctionToolCall, ResponseOutputMessage, ResponseOutputText

    @function_tool
    @custody.tool(tell_model=True)
    def look_up(order: str) -> str:
        return stage.look_up(order)

    @function_tool
    @custody.tool(tell_model=True, on_pending=stage.on_pending)
    async def refund(context: RunContextWrapper, order: str, cents: int) -> str:
        assert context.context is stage
        return stage.refund(order, cents)

    @function_tool
    async def ask_payments(task: str) -> str:
        with custody.current().delegate("payments", task):
            return (await Runner.run(payments, task, context=stage)).final_output

    class Scripted(Model):
        def __init__(self, agent):
            self.script, self.turn = stage.script(agent, ["ask_payments", {"task": REQUEST}]), -1

        async def get_response(self, system_instructions, input, *_, **__):
            stage.heard += [item["output"] for item in input if item.get("type") == "function_call_output"]
            self.turn += 1
            calls = [
                ResponseFunctionToolCall(
                    type="function_call", call_id=call["id"], name=call["name"], arguments=json.dumps(call["args"])
                )
                for call in scripted.calls_at(self.script, self.turn)
            ]
            text = ResponseOutputText(type="output_text", text="Done.", annotations=[])
            done = ResponseOutputMessage(id="1", type="message", role="assistant", status="completed", content=[text])
            return ModelResponse(output=calls or [done], usage=Usage(), response_id=None)

        def stream_response(self, *_, **__):
            raise NotImplementedError

    payments = Agent("payments", model=Scripted("payments"), tools=[refund])
    support = Agent("support", model=Scripted("support"), tools=[look_up, refund, ask_payments])
    return lambda: asyncio.run(Runner.run(support, REQUEST, context=stage)) and False


HOSTS = {
    "crewai": crewai_host(),
    "crewai-async": crewai_host(is_async=True),
    "crewai-text": crewai_host(text_model),
    "langchain": langchain_host(),
    "langchain-async": langchain_host(is_async=True),
    "langchain-waiting": langchain_host(can_pause=False),
    "langgraph": langgraph_host,
    "pydantic-ai": pydantic_ai_host,
    "openai-agents": openai_agents_host,
}


def was_heard(stage, pattern):
    return any(re.search(pattern, result) for result in stage.heard)
