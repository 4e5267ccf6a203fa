"""An accounts-payable crew on CrewAI. docs/python.md says how to run it."""

from crewai import Agent, Crew, Task
from crewai.tools import tool

import firm
import scripted
from agent_custody import Custody
from agent_custody.crewai import govern

passing = {"coworker": "payments", "task": firm.TASK, "context": "The invoices came by email."}
clerk = Agent(
    role="clerk",
    goal="See that each invoice is paid.",
    backstory="You keep the books.",
    llm=scripted.for_crewai([[("read_inbox", {})], [("delegate_work_to_coworker", passing)]]),
    tools=[tool(firm.read_inbox)],
    allow_delegation=True,
)
payments = Agent(
    role="payments",
    goal="Pay vendors.",
    backstory="You deal with the bank.",
    llm=scripted.for_crewai(firm.PAYMENTS),
    tools=[tool(firm.look_up_vendor), tool(firm.pay)],
)
crew = Crew(agents=[clerk, payments], tasks=[Task(description=firm.REQUEST, expected_output="A note.", agent=clerk)])

custody = Custody()
govern(custody, on_pending=lambda held: print(f"Held {held.id}: {held.message}", flush=True))
with custody.run(firm.REQUEST, channel="chat") as run:
    print(f"Run {run.id}", flush=True)
    run.reply(crew.kickoff().raw)
