"""Writes `agent_custody/_wire.py` from the OpenAPI document that this checkout's server gives.

`npm run python:wire` runs it. A test fails while the file is out of date. It holds only the fields that the client
uses, so it goes out of date only when one of those changes, or when a request requires a new one.
"""

import json
import re
import tempfile
from pathlib import Path
from typing import Any

import httpx

from local_server import ROOT, serving

TARGET = ROOT / "python/src/agent_custody/_wire.py"

_STEP = "id run parent"
_NARROWING = "tools expiresInMs dataClasses budgets carries causes"
_DECISION = "type question chosen alternatives reasoning prompt confidence causes"
_MODEL_CALL = "model promptVersion temperature seed inputTokens outputTokens cost"

# By operation: the optional fields that the client sends, at any depth. Required fields are always kept.
SENT = {
    "openRun": "id person agent channel content trace constraints",
    "endRun": "id error continues",
    "whoAmI": "run parent",
    "delegate": f"{_STEP} {_NARROWING} task",
    "handOff": f"{_STEP} {_NARROWING} content continues",
    "decide": f"{_STEP} {_DECISION} {_MODEL_CALL}",
    "reply": f"{_STEP} content causes",
    "proposeAction": f"{_STEP} arguments confidence causes attempt rejoin committerOnly",
    "admitAction": "id",
    "endAction": "noEffect result admission",
    "getCommit": "",
    "listCommits": "",
    "readState": _STEP,
    "writeState": f"{_STEP} value overwrite dataClass causes attempt",
    "claimState": f"{_STEP} expiresInMs",
    "releaseState": _STEP,
}

# The fields that the client reads, in any answer and at any depth.
READ = (
    "status id agent parent grant standing token reason rule message waitsFor deadline executor "
    "call tool arguments timeoutMs result outcome actions version value"
)

# The client passes these on as they come, so a new value is no change to it.
OPEN_ENDED = {"reason"}

HEADER = '''"""The requests and answers of `custody serve`. scripts/generate_wire.py writes this file: do not edit it.

An optional field of a request may be None, which leaves it out.
"""

# fmt: off
# ruff: noqa
from collections.abc import Mapping, Sequence
from typing import Any, Literal

from typing_extensions import NotRequired, TypedDict

from ._operation import Operation'''

SCALARS = {"string": "str", "integer": "int", "number": "float", "boolean": "bool", "null": "None"}

Schema = dict[str, Any]


class Module:
    """Definitions are kept in the order of their completion, so each follows those that it names."""

    def __init__(self, components: dict[str, Schema]) -> None:
        self.components = components
        self.definitions: dict[str, str] = {}

    def add_operation(self, method: str, path: str, operation: Schema) -> None:
        name = capitalised(operation["operationId"])
        body = json_in(operation["requestBody"]) if "requestBody" in operation else {}
        parameters = operation.get("parameters", [])
        fields = {
            "properties": {each["name"]: each["schema"] for each in parameters} | body.get("properties", {}),
            "required": [each["name"] for each in parameters if each["required"]] + body.get("required", []),
        }
        request = self.type_of(fields, f"{name}Request", set(SENT[operation["operationId"]].split()))
        answer = self.type_of(json_in(operation["responses"]["200"]), f"{name}Answer")
        constant = re.sub(r"(?<!^)(?=[A-Z])", "_", name).upper()
        value = f'Operation("{method.upper()}", "{path}", takes_id={"id" in body.get("properties", {})})'
        self.definitions[constant] = f"{constant}: Operation[{request}, {answer}] = {value}"

    def type_of(self, schema: Schema, name: str, sent: set[str] | None = None) -> str:
        """`sent` is given for a request, and not for an answer."""
        if "$ref" in schema:
            name = str(schema["$ref"]).rpartition("/")[2]
            if name not in self.definitions and (meaning := self.type_of(self.components[name], name, sent)) != name:
                self.definitions[name] = f"{name} = {meaning}"
            return name
        if choices := schema.get("anyOf") or schema.get("oneOf"):
            return " | ".join(self.type_of(each, name + status_of(each), sent) for each in choices)
        if values := values_of(schema):
            return f"Literal[{', '.join(json.dumps(v) if isinstance(v, str) else repr(v) for v in values)}]"
        if "properties" in schema:
            return self.typed_dict(schema, name, sent)
        if schema.get("type") == "array":
            return f"Sequence[{self.type_of(schema['items'], f'{name}Item', sent)}]"
        if schema.get("type") == "object":
            return f"Mapping[str, {self.type_of(schema.get('additionalProperties') or {}, f'{name}Item', sent)}]"
        return SCALARS[schema["type"]] if "type" in schema else "Any"

    def typed_dict(self, schema: Schema, name: str, sent: set[str] | None) -> str:
        required = set(schema.get("required", []))
        used = set(READ.split()) if sent is None else sent | required
        lines = [f"class {name}(TypedDict):"]
        for field in sorted(used & schema["properties"].keys()):
            member = {"type": "string"} if field in OPEN_ENDED else schema["properties"][field]
            kind = self.type_of(member, name + capitalised(field), sent)
            if field not in required:
                kind = f"NotRequired[{kind}]" if sent is None or kind == "Any" else f"NotRequired[{kind} | None]"
            lines.append(f"    {field}: {kind}")
        text = "\n".join(lines)
        if self.definitions.setdefault(name, text) != text:
            raise ValueError(f"Two schemas would both be called {name}. Give one an id in the OpenAPI document.")
        return name


def json_in(message: Schema) -> Schema:
    schema: Schema = message["content"]["application/json"]["schema"]
    return schema


def values_of(schema: Schema) -> list[Any]:
    return [schema["const"]] if "const" in schema else list(schema.get("enum", []))


def status_of(schema: Schema) -> str:
    """The members of a union are named for their status."""
    return "Or".join(capitalised(value) for value in values_of(schema.get("properties", {}).get("status", {})))


def capitalised(name: str) -> str:
    return name[0].upper() + name[1:]


def document_at(url: str, token: str) -> Any:
    headers = {"authorization": f"Bearer {token}"}
    return httpx.get(f"{url}/v1/openapi.json", headers=headers, timeout=60, trust_env=False).raise_for_status().json()


def generate(document: Schema) -> str:
    routes = {
        operation["operationId"]: (method, path, operation)
        for path, methods in document["paths"].items()
        for method, operation in methods.items()
    }
    module = Module(document["components"]["schemas"])
    for name in SENT:
        module.add_operation(*routes[name])
    return "\n\n\n".join([HEADER, *module.definitions.values()]) + "\n"


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, serving(Path(folder)) as (url, token):
        TARGET.write_text(generate(document_at(url, token)))
