"""An id is 120 bits in 24 characters of Crockford's base 32, in lower case."""

import hmac
import json
import secrets
import time

_ALPHABET = "0123456789abcdefghjkmnpqrstvwxyz"
_TIME_CHARS = 9
_CHARS = 24


def new_id() -> str:
    """It starts with the time, so that ids made together sit together in the ledger's index."""
    now_ms = time.time_ns() // 1_000_000
    when = bytes(now_ms >> 5 * place & 31 for place in reversed(range(_TIME_CHARS)))
    return _spell(when + secrets.token_bytes(_CHARS - _TIME_CHARS))


def derived_id(secret: str, key: object) -> str:
    """The same for the same JSON `key`. The secret keeps it from giving the key away."""
    return _spell(hmac.digest(secret.encode(), json.dumps(key, sort_keys=True).encode(), "sha256")[:_CHARS])


def _spell(data: bytes) -> str:
    return "".join(_ALPHABET[byte & 31] for byte in data)
