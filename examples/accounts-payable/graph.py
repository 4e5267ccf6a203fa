"""The same work on LangGraph. It exits when a payment is held, and carries on when it is started again."""

import json
from pathlib import Path
from typing import Any

from langgraph.checkpoint.sqlite import SqliteSaver
from langgraph.graph import START, MessagesState, StateGraph

import firm
import scripted
from agent_custody import Custody, Run
from agent_custody.langchain import govern

PAUSED = Path("paused.json")

custody = Custody()
gate = govern(custody)
clerk = gate.agent(scripted.for_langchain([[("read_inbox", {})]]), [firm.read_inbox], name="clerk")
payments = gate.agent(scripted.for_langchain(firm.PAYMENTS), [firm.look_up_vendor, firm.pay], name="payments")


def ask_payments(state: MessagesState) -> dict[str, Any]:
    return {"messages": payments.invoke({"messages": firm.TASK})["messages"][-1:]}


graph = StateGraph(MessagesState)
graph.add_node("clerk", clerk).add_node("payments", gate.node("payments", ask_payments))
graph.add_edge(START, "clerk").add_edge("clerk", "payments")


def work(run: Run, given: dict[str, str] | None) -> None:
    with SqliteSaver.from_conn_string("checkpoints.sqlite") as checkpointer:
        state = graph.compile(checkpointer).invoke(given, {"configurable": {"thread_id": run.id}})
    if "__interrupt__" not in state:
        PAUSED.unlink(missing_ok=True)
        return
    # The token is a secret.
    PAUSED.touch(0o600)
    PAUSED.write_text(json.dumps({"headers": run.headers(), "token": run.token}))
    for interrupt in state["__interrupt__"]:
        held = interrupt.value["custody"]
        print(f"Held {held['id']}: {held['message']}")


if PAUSED.exists():
    with custody.join(**json.loads(PAUSED.read_text())) as run:
        work(run, None)
else:
    with custody.run(firm.REQUEST, channel="chat") as run:
        print(f"Run {run.id}")
        work(run, {"messages": firm.REQUEST})
