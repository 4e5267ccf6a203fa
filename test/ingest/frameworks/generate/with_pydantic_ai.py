from pydantic_ai import Agent, ApprovalRequired, DeferredToolRequests, ModelRetry
from pydantic_ai.models.openai import OpenAIChatModel
from pydantic_ai.providers.openai import OpenAIProvider
from scripted import LOOK_UP, NOTIFY, REFUND, REQUEST, save, serve

Agent.instrument_all()
model = OpenAIChatModel("scripted", provider=OpenAIProvider(base_url=serve(LOOK_UP, NOTIFY, REFUND), api_key="none"))
desk = Agent(model, name="desk", output_type=[str, DeferredToolRequests])


@desk.tool_plain
def look_up(order: int) -> str:
    return "paid 1900"


@desk.tool_plain
def notify(order: int) -> str:
    raise ModelRetry("The mail server is down.")


@desk.tool_plain
def refund(order: int, cents: int) -> str:
    raise ApprovalRequired


desk.run_sync(REQUEST)
save("pydantic-ai")
