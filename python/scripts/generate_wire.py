"""Writes `agent_custody/_wire.py` from the OpenAPI document that this checkout's server gives.

Run it after `npm run build`. A test fails while the file is out of date.
"""

import json
import re
import tempfile
from pathlib import Path
from typing import Any

import httpx

from local_server import ROOT, serving

TARGET = ROOT / "python/src/agent_custody/_wire.py"

OPERATIONS = [
    *("openRun", "endRun", "whoAmI", "delegate", "handOff", "decide", "reply"),
    *("proposeAction", "admitAction", "endAction", "getCommit", "listCommits"),
    *("readState", "writeState", "claimState", "releaseState"),
]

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
        request = self.type_of(fields, f"{name}Request", is_request=True)
        answer = self.type_of(json_in(operation["responses"]["200"]), f"{name}Answer")
        constant = re.sub(r"(?<!^)(?=[A-Z])", "_", name).upper()
        value = f'Operation("{method.upper()}", "{path}", takes_id={"id" in body.get("properties", {})})'
        self.definitions[constant] = f"{constant}: Operation[{request}, {answer}] = {value}"

    def type_of(self, schema: Schema, name: str, is_request: bool = False) -> str:
        if "$ref" in schema:
            name = str(schema["$ref"]).rpartition("/")[2]
            if name not in self.definitions and (meaning := self.type_of(self.components[name], name)) != name:
                self.definitions[name] = f"{name} = {meaning}"
            return name
        if choices := schema.get("anyOf") or schema.get("oneOf"):
            return " | ".join(self.type_of(each, name + status_of(each), is_request) for each in choices)
        if values := values_of(schema):
            return f"Literal[{', '.join(json.dumps(v) if isinstance(v, str) else repr(v) for v in values)}]"
        if "properties" in schema:
            return self.typed_dict(schema, name, is_request)
        if schema.get("type") == "array":
            return f"Sequence[{self.type_of(schema['items'], f'{name}Item', is_request)}]"
        if schema.get("type") == "object":
            return f"Mapping[str, {self.type_of(schema.get('additionalProperties') or {}, f'{name}Item', is_request)}]"
        return SCALARS[schema["type"]] if "type" in schema else "Any"

    def typed_dict(self, schema: Schema, name: str, is_request: bool) -> str:
        lines = [f"class {name}(TypedDict):"]
        for field, member in schema["properties"].items():
            kind = self.type_of(member, name + capitalised(field), is_request)
            if field not in schema.get("required", []):
                kind = f"NotRequired[{kind} | None]" if is_request and kind != "Any" else f"NotRequired[{kind}]"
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


def generate(url: str, token: str) -> str:
    response = httpx.get(f"{url}/v1/openapi.json", headers={"authorization": f"Bearer {token}"}, timeout=60)
    document = response.raise_for_status().json()
    routes = {
        operation["operationId"]: (method, path, operation)
        for path, methods in document["paths"].items()
        for method, operation in methods.items()
    }
    module = Module(document["components"]["schemas"])
    for name in OPERATIONS:
        module.add_operation(*routes[name])
    return "\n\n\n".join([HEADER, *module.definitions.values()]) + "\n"


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, serving(Path(folder)) as (url, token):
        TARGET.write_text(generate(url, token))
