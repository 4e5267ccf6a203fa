"""An agent governed over plain HTTP. It needs CUSTODY_SERVER, and its grant's token in CUSTODY_TOKEN."""

import json
import os
import secrets
import time
import urllib.error
import urllib.request


class Denied(Exception):
    """The gate said no, and nothing was run."""


def new_id():
    """An idempotency key: a request that is sent again with the same one has no second effect."""
    return secrets.token_hex(12)


def post(path, body, tries=5):
    request = urllib.request.Request(
        os.environ["CUSTODY_SERVER"].rstrip("/") + path,
        json.dumps(body, allow_nan=False).encode(),
        {"Authorization": f"Bearer {os.environ['CUSTODY_TOKEN']}", "Content-Type": "application/json"},
    )
    for tries_left in reversed(range(tries)):
        try:
            with urllib.request.urlopen(request, timeout=15) as response:
                answer = json.load(response)
        except urllib.error.HTTPError as error:
            if error.code not in (429, 502, 503, 504) or not tries_left:
                raise RuntimeError(f"Custody answered {error.code}: {error.read().decode()}") from None
            time.sleep(int(error.headers.get("Retry-After", 1)))
        except OSError:
            if not tries_left:
                raise
            time.sleep(0.5)
        else:
            if answer["status"] == "denied":
                raise Denied(answer["message"])
            return answer


def call(run, tool, **arguments):
    """Runs a tool once the gate has admitted it, and reports how it ended."""
    answer = post("/v1/actions", {"id": new_id(), "run": run, "tool": tool.__name__, "arguments": arguments})
    action, claim = f"/v1/actions/{answer['id']}", {"id": new_id()}
    if answer["status"] == "pending":
        print(f"Waiting for approval of {answer['id']}", flush=True)
    while answer["status"] == "pending":
        time.sleep(0.5)
        answer = post(f"{action}/admission", claim)
    if answer["status"] != "admitted":
        return answer  # The committer ran it.
    try:
        result = tool(**arguments)
    except Exception as error:
        post(f"{action}/outcome", {"status": "error", "result": str(error)})
        raise
    post(f"{action}/outcome", {"status": "ok", "result": result})
    return result


def read_file(path):
    return {"path": path, "payee": "Acme", "cents": 125000}


def pay(payee, cents):
    print(f"Paid {cents} cents to {payee}")


if __name__ == "__main__":
    run = post("/v1/runs", {"id": new_id(), "trigger": {"channel": "email", "content": "Pay invoice 17"}})["id"]
    try:
        invoice = call(run, read_file, path="invoices/17.json")
        call(run, pay, payee=invoice["payee"], cents=invoice["cents"])
    except Denied as denial:
        print(f"Denied: {denial}")
    post(f"/v1/runs/{run}/end", {"id": new_id(), "status": "ok"})
