from agents import Agent, OpenAIChatCompletionsModel, Runner, function_tool
from openai import AsyncOpenAI
from openinference.instrumentation.openai_agents import OpenAIAgentsInstrumentor
from scripted import LOOK_UP, NOTIFY, REFUND, REQUEST, provider, save, serve

# This replaces the SDK's own exporter.
OpenAIAgentsInstrumentor().instrument(tracer_provider=provider, exclusive_processor=True)


@function_tool
def look_up(order: int) -> str:
    return "paid 1900"


@function_tool
def notify(order: int) -> str:
    raise RuntimeError("The mail server is down.")


@function_tool(needs_approval=True)
def refund(order: int, cents: int) -> str:
    return "refunded"


url = serve(("call_0", "transfer_to_desk", {}), LOOK_UP, NOTIFY, REFUND)
model = OpenAIChatCompletionsModel("scripted", AsyncOpenAI(base_url=url, api_key="none"))
desk = Agent(name="desk", model=model, tools=[look_up, notify, refund])
Runner.run_sync(Agent(name="triage", model=model, handoffs=[desk]), REQUEST)
save("openai-agents")
