from crewai import LLM, Agent, Crew, Task
from crewai.tools import tool
from openinference.instrumentation.crewai import CrewAIInstrumentor
from openinference.instrumentation.openai import OpenAIInstrumentor
from scripted import LOOK_UP, NOTIFY, REFUND, REQUEST, provider, save, serve

CrewAIInstrumentor().instrument(tracer_provider=provider)
OpenAIInstrumentor().instrument(tracer_provider=provider)


@tool("look_up")
def look_up(order: int) -> str:
    """Finds an order."""
    return "paid 1900"


@tool("notify")
def notify(order: int) -> str:
    """Tells the customer."""
    raise RuntimeError("The mail server is down.")


@tool("refund")
def refund(order: int, cents: int) -> str:
    """Refunds an order."""
    return "refunded"


model = LLM(model="openai/gpt-4o-mini", base_url=serve(LOOK_UP, NOTIFY, REFUND), api_key="none")
desk = Agent(role="desk", goal="Settle refunds.", backstory="A clerk.", llm=model, tools=[look_up, notify, refund])
Crew(agents=[desk], tasks=[Task(description=REQUEST, expected_output="A sentence.", agent=desk)]).kickoff()
save("crewai")
