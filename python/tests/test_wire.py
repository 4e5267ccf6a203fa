import json
import re

import generate_wire
from local_server import ROOT


def test_wire_types_are_those_of_the_server(office):
    current = generate_wire.generate(office.url, office.admin)
    assert generate_wire.TARGET.read_text() == current, "Run python/scripts/generate_wire.py."


def test_version_is_that_of_the_server():
    version = re.search(r'^version = "(.*)"', (ROOT / "python/pyproject.toml").read_text(), re.MULTILINE)[1]
    assert version == json.loads((ROOT / "package.json").read_text())["version"]
