"""A `custody serve` from this checkout's build, on a free loopback port, for the generator and the tests."""

import json
import os
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[2]
CUSTODY = ["node", str(ROOT / "dist/cli/main.js")]


def _environment(folder: Path) -> dict[str, str]:
    return {"PATH": os.environ["PATH"], "HOME": str(folder), "CUSTODY_DATA": str(folder / "data")}


def command(folder: Path, *arguments: str) -> Any:
    """Runs a command on the ledger in `folder`, and gives the last line that it printed."""
    line = [*CUSTODY, *arguments, "--json"]
    printed = subprocess.check_output(line, cwd=folder, env=_environment(folder), text=True)
    return json.loads(printed.splitlines()[-1])


@contextmanager
def serving(folder: Path) -> Iterator[tuple[str, str]]:
    """Gives the server's URL and an admin's token."""
    line = [*CUSTODY, "serve", "--port", "0", "--json"]
    with subprocess.Popen(line, cwd=folder, env=_environment(folder), stdout=subprocess.PIPE, text=True) as server:
        try:
            ready = server.stdout and server.stdout.readline()
            if not ready:
                raise RuntimeError("custody serve did not start. Run `npm run build` first.")
            yield json.loads(ready)["url"], command(folder, "token", "--role", "admin")["token"]
        finally:
            server.terminate()
