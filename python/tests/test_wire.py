import json
import re

import pytest

from agent_custody import _steps, _wire
from generate_wire import TARGET, document_at, generate, json_in
from local_server import ROOT


@pytest.fixture
def document(office):
    return document_at(office.url, office.admin)


def test_wire_types_are_those_of_the_server(document):
    assert TARGET.read_text() == generate(document), "Run `npm run python:wire`."


def test_wire_types_change_only_with_what_the_client_uses(document):
    before = generate(document)
    proposal = json_in(document["paths"]["/v1/actions"]["post"]["requestBody"])
    denial = document["components"]["schemas"]["Denied"]["properties"]
    proposal["properties"]["colour"] = denial["colour"] = {"type": "string"}
    denial["reason"]["enum"].append("too-red")
    assert generate(document) == before

    proposal["required"].append("colour")
    assert "    colour: str\n" in generate(document)
    del proposal["properties"]["rejoin"]
    assert "rejoin" not in generate(document)


@pytest.mark.parametrize(
    "options, sent",
    [
        (_steps.Decision, _wire.DecideRequest),
        (_steps.Narrowing, _wire.DelegateRequest),
        (_steps.Narrowing, _wire.HandOffRequest),
        (_steps.WriteOptions, _wire.WriteStateRequest),
    ],
)
def test_each_option_is_a_field_of_its_request(options, sent):
    """These names are translated as the program runs, where mypy cannot check them."""
    assert _steps._on_wire(dict.fromkeys(options.__annotations__, 1), options).keys() <= sent.__annotations__.keys()


def test_version_is_that_of_the_server():
    version = re.search(r'^version = "(.*)"', (ROOT / "python/pyproject.toml").read_text(), re.MULTILINE)[1]
    assert version == json.loads((ROOT / "package.json").read_text())["version"]
