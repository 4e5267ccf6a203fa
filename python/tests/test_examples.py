"""The accounts-payable examples, run as programs against the server, while people answer what they hold."""

import os
import subprocess
import sys

import pytest

import firm
from local_server import CUSTODY, ROOT, serving
from office import Office, assert_matches

EXAMPLE = ROOT / "examples/accounts-payable"


@pytest.fixture
def start(office, tmp_path):
    office.apply((EXAMPLE / "custody.yaml").read_text(), (EXAMPLE / "policies.cedar").read_text())
    env = os.environ | {"PYTHONPATH": str(ROOT / "python/src"), "CUSTODY_SERVER": office.url}
    env["CUSTODY_TOKEN"] = office.grant("clerk")
    programs = []

    def start(name):
        line = [sys.executable, EXAMPLE / name]
        programs.append(subprocess.Popen(line, cwd=tmp_path, env=env, stdout=subprocess.PIPE, text=True))
        return programs[-1]

    yield start
    for program in programs:
        program.kill()
        program.communicate()


@pytest.fixture
def office(tmp_path_factory):
    """The duplicate guard remembers an invoice, so each example needs a ledger of its own."""
    with serving(tmp_path_factory.mktemp("custody")) as (url, admin):
        yield Office(url, admin)


def held_in(line):
    assert line.startswith("Held ")
    return line.split()[1].rstrip(":")


def check_record(office, run, paid):
    actions = office.actions(run)
    assert_matches(
        actions,
        [
            {"tool": "read_inbox", "agent": "clerk", "outcome": "ok"},
            {"arguments": {"account": firm.INJECTED}, "verdict": "held", "outcome": "denied"},
            {"tool": "look_up_vendor", "agent": "payments", "outcome": "ok"},
            {"arguments": {"invoice": "INV-17", "account": firm.ON_FILE}, "verdict": "allowed", "outcome": "ok"},
            {"id": paid, "arguments": {"invoice": "INV-18"}, "verdict": "held", "outcome": "ok"},
            {"arguments": {"invoice": "INV-19"}, "verdict": "held", "outcome": "denied"},
        ],
    )
    assert office.request(f"/v1/why/{actions[1]['id']}")["origins"][0]["id"] == actions[0]["id"]
    env = {"PATH": os.environ["PATH"], "CUSTODY_TOKEN": office.admin}
    why = subprocess.check_output([*CUSTODY, "why", paid, "--server", office.url], env=env, text=True)
    assert [name for name in ("alice", "clerk", "payments", "carol", "dave") if name not in why] == []


def test_crew(office, start):
    crew = start("crew.py")
    lines = (line.strip() for line in crew.stdout if line.startswith(("Run ", "Held ", "Paid ")))
    run = next(lines).split()[1]
    office.reject(held_in(next(lines)))
    assert next(lines) == f"Paid INV-17: 48000 cents to {firm.ON_FILE}"
    large = held_in(next(lines))
    office.approve(large, "carol")
    assert office.request(f"/v1/approvals/{large}")["missing"] == 1
    office.approve(large, "dave")
    assert next(lines) == f"Paid INV-18: 1250000 cents to {firm.ON_FILE}"
    held_in(next(lines))
    office.revoke(run=run)
    assert list(lines) == []
    assert crew.wait() == 0
    check_record(office, run, large)


def test_graph_across_restarts(office, start):
    def lines():
        graph = start("graph.py")
        printed = graph.stdout.read().splitlines()
        assert graph.wait() == 0
        return printed

    opened, injected = lines()
    run = opened.split()[1]
    office.reject(held_in(injected))
    paid, held = lines()
    assert paid == f"Paid INV-17: 48000 cents to {firm.ON_FILE}"
    large = held_in(held)
    office.approve(large, "carol")
    assert [held_in(line) for line in lines()] == [large]
    office.approve(large, "dave")
    paid, held = lines()
    assert paid == f"Paid INV-18: 1250000 cents to {firm.ON_FILE}"
    held_in(held)
    office.revoke(run=run)
    assert lines() == []
    check_record(office, run, large)
