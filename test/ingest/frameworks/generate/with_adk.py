"""With `openinference`, that instrumentation. Otherwise ADK's own, which puts content where the environment says."""

import asyncio
import sys

from google.adk.agents import Agent
from google.adk.models import BaseLlm, LlmResponse
from google.adk.runners import InMemoryRunner
from google.adk.tools import FunctionTool
from google.genai import types
from openinference.instrumentation.google_adk import GoogleADKInstrumentor
from scripted import LOOK_UP, NOTIFY, REFUND, REQUEST, provider, save

variant = sys.argv[1]
if variant == "openinference":
    GoogleADKInstrumentor().instrument(tracer_provider=provider)
waiting = [LOOK_UP, NOTIFY, REFUND]


class Scripted(BaseLlm):
    async def generate_content_async(self, llm_request, stream=False):
        part = types.Part(text="Done.")
        if waiting:
            # Gemini gives a call no id, so ADK makes one up.
            _, name, arguments = waiting.pop(0)
            part = types.Part.from_function_call(name=name, args=arguments)
        yield LlmResponse(content=types.Content(role="model", parts=[part]))


def look_up(order: int) -> str:
    return "paid 1900"


def notify(order: int) -> dict:
    return {"content": [{"type": "text", "text": "The mail server is down."}], "isError": True}


def refund(order: int, cents: int) -> str:
    return "refunded"


tools = [look_up, notify, FunctionTool(refund, require_confirmation=True)]
runner = InMemoryRunner(Agent(name="desk", model=Scripted(model="scripted"), tools=tools), app_name="shop")
asyncio.run(runner.run_debug(REQUEST, user_id="ines", quiet=True))
save(f"adk-{variant}")
