"""The people around an agent, acting on a real server, and a proxy that can make that server fail."""

import base64
import json
import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import httpx
import yaml
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from agent_custody import Custody
from local_server import ROOT


def scenarios(name):
    return yaml.safe_load((ROOT / "test/scenarios" / name).read_text())


def shown(language, words):
    """The manual's first block of code that has these words."""
    blocks = re.findall(rf"^```{language}\n(.*?)^```$", (ROOT / "docs/python.md").read_text(), re.MULTILINE | re.DOTALL)
    return next(block for block in blocks if words in block)


def base64url(data):
    return base64.urlsafe_b64encode(data).decode().rstrip("=")


def part_of(actual, expected):
    """As much of `actual` as `expected` speaks of, so that pytest shows the difference."""
    if isinstance(expected, dict) and isinstance(actual, dict):
        return {key: part_of(actual[key], value) for key, value in expected.items() if key in actual}
    if isinstance(expected, list) and isinstance(actual, list) and len(actual) == len(expected):
        return [part_of(*pair) for pair in zip(actual, expected, strict=True)]
    return actual


def assert_matches(actual, expected):
    assert part_of(actual, expected) == expected


class Office:
    """`alice` sets runs off, and `carol` and `dave` are controllers."""

    def __init__(self, url, admin):
        self.url, self.admin = url, admin
        self._http = httpx.Client(base_url=url, timeout=60)
        self._keys = {name: Ed25519PrivateKey.generate() for name in ("carol", "dave")}
        self._in_force = None
        self.request("/v1/people", {"name": "alice"})
        for name in self._keys:
            self.request("/v1/people", {"name": name, "roles": ["controller"], "keys": [self._public_key(name)]})
        self._tokens = {name: self.token("approver", person=name) for name in self._keys}
        self.committer = self.token("committer")

    def request(self, path, body=None, token=None):
        headers = {"authorization": f"Bearer {token or self.admin}"}
        response = self._http.request("GET" if body is None else "POST", path, json=body, headers=headers)
        assert response.is_success, response.text
        return response.json()

    def token(self, role, **more):
        return self.request("/v1/tokens", {"role": role, **more})["token"]

    def apply(self, contract, policies=None):
        if self._in_force != (contract, policies):
            self.request("/v1/contract", {"yaml": contract} | ({"policies": policies} if policies else {}))
        self._in_force = (contract, policies)

    def grant(self, agent):
        return self.request("/v1/grants", {"agent": agent, "person": "alice"})["token"]

    def approve(self, action, person="carol", answer="approval"):
        statement = self.request(f"/v1/approvals/{action}")["statement"]
        signed = f"custody-{answer}-v1\n{json.dumps(statement, sort_keys=True, separators=(',', ':'))}"
        signature = base64url(self._keys[person].sign(signed.encode()))
        body = {"answer": answer, "key": self._public_key(person), "signature": signature}
        self.request(f"/v1/approvals/{action}", body, self._tokens[person])

    def reject(self, action, person="carol"):
        self.approve(action, person, "rejection")

    def revoke(self, **subject):
        self.request("/v1/revocations", subject)

    def commit(self, **handlers):
        with Custody(self.url, self.committer) as committer:
            committer.commit(handlers, once=True)

    def why(self, id):
        return self.request(f"/v1/why/{id}")["chain"]

    def actions(self, run):
        listed = self.request(f"/v1/actions?run={run}&order=oldest")["steps"]
        return [self.why(step["id"])[-1] for step in listed]

    def _public_key(self, name):
        return base64url(self._keys[name].public_key().public_bytes_raw())


class Proxy(ThreadingHTTPServer):
    """Passes requests on to the server. While `fault` is set, it fails those whose path holds `only`."""

    fault = None
    only = "/"
    before_answer = None

    def __init__(self, upstream):
        super().__init__(("127.0.0.1", 0), _Forwarding)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.upstream = httpx.Client(base_url=upstream, timeout=60)
        self.closing = threading.Event()
        threading.Thread(target=self.serve_forever, args=(0.01,)).start()

    def __exit__(self, *_):
        self.closing.set()
        self.shutdown()
        self.server_close()


class _Forwarding(BaseHTTPRequestHandler):
    def do_POST(self):
        proxy = self.server
        body = self.rfile.read(int(self.headers.get("content-length", 0)))
        fault = proxy.fault if proxy.only in self.path else None
        if fault == "slow":
            proxy.closing.wait()
        if fault in ("down", "slow"):
            return
        if fault == "drops large":
            fault = None
            if len(body) > 100_000:
                return
        if fault in ("broken", "foreign"):
            return self._answer(*{"broken": (500, b"<h1>Oops</h1>"), "foreign": (200, b'{"ok": true}')}[fault])
        headers = {name: self.headers[name] for name in ("authorization", "content-type")}
        response = proxy.upstream.request(self.command, self.path, content=body, headers=headers)
        if proxy.before_answer:
            proxy.before_answer(self.path)
        if fault == "loses one reply":
            proxy.fault = None
        else:
            self._answer(response.status_code, response.content)

    do_GET = do_POST

    def _answer(self, status, body):
        self.send_response(status)
        self.send_header("content-type", "application/json")
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass
