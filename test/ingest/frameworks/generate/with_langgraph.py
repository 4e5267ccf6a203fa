from langchain.agents import create_agent
from langchain_core.tools import ToolException, tool
from langchain_openai import ChatOpenAI
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.types import interrupt
from openinference.instrumentation.langchain import LangChainInstrumentor
from scripted import LOOK_UP, NOTIFY, REFUND, REQUEST, provider, save, serve

LangChainInstrumentor().instrument(tracer_provider=provider)


@tool
def look_up(order: int) -> str:
    """Finds an order."""
    return "paid 1900"


@tool
def notify(order: int) -> str:
    """Tells the customer."""
    raise ToolException("The mail server is down.")


@tool
def refund(order: int, cents: int) -> str:
    """Refunds an order."""
    return interrupt("Approve the refund?")


notify.handle_tool_error = True
model = ChatOpenAI(model="scripted", base_url=serve(LOOK_UP, NOTIFY, REFUND), api_key="none")
desk = create_agent(model, [look_up, notify, refund], name="desk", checkpointer=InMemorySaver())
desk.invoke({"messages": [("user", REQUEST)]}, {"configurable": {"thread_id": "t1"}})
save("langgraph")
