"""The package as a user installs it: in a new environment, with nothing but its own dependencies."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from local_server import ROOT
from office import assert_matches, shown

UV = Path(sys.executable).with_name("uv")


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_installs_and_runs_the_manuals_first_program(office, tmp_path, source):
    def run(*line, **more):
        env = os.environ | {"HOME": os.environ["INSTALLER_HOME"]} | more
        return subprocess.check_output(line, cwd=tmp_path, env=env, text=True)

    shutil.copytree(ROOT / "python", tmp_path / "python", ignore=shutil.ignore_patterns(".*", "__pycache__"))
    if source == "wheel":
        run(UV, "build", "--quiet", "--python", sys.executable, "python", "--out-dir", "dist")
        [requirement] = (tmp_path / "dist").glob("*.whl")
    else:
        run("git", "init", "--quiet")
        run("git", "add", "python")
        run("git", "-c", "user.name=Test", "-c", "user.email=test@example.com", "commit", "--quiet", "--message=Add")
        requirement = f"git+{tmp_path.as_uri()}#subdirectory=python"
    run(UV, "venv", "--quiet", "--python", sys.executable, "new")
    run(UV, "pip", "install", "--quiet", "--python", "new", requirement)

    assert list(tmp_path.glob("new/lib/*/site-packages/agent_custody/py.typed"))
    office.apply(shown("yaml", "agents:"))
    program = shown("python", "custody = Custody()")
    printed = run("new/bin/python", "-c", program, CUSTODY_SERVER=office.url, CUSTODY_TOKEN=office.grant("support"))
    assert_matches(
        office.actions(printed.split()[-1]),
        [{"person": "alice", "agent": "orders", "tool": "look_up", "arguments": {"order": "A17"}, "outcome": "ok"}],
    )
