"""Retries, against a loopback server that fails as it is told to."""

import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from procuregraph import ApiError, Client, Unreachable

DROP = None


class Scripted(BaseHTTPRequestHandler):
    def do_POST(self):
        self.server.keys.append(self.headers["Idempotency-Key"])
        if (step := self.server.script.pop(0)) is DROP:
            return
        status, code, *retry_after = step
        self.send_response(status)
        self.send_header("Content-Type", "application/problem+json")
        for seconds in retry_after:
            self.send_header("Retry-After", seconds)
        self.end_headers()
        self.wfile.write(json.dumps({"code": code, "detail": code}).encode())


@pytest.fixture
def server():
    with HTTPServer(("127.0.0.1", 0), Scripted) as server:
        server.keys = []
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        with Client(f"http://127.0.0.1:{server.server_port}", "key") as server.client:
            yield server
        server.shutdown()


def test_every_try_carries_the_same_idempotency_key(server):
    server.script = [DROP, (409, "request_in_flight"), (429, "slow"), (503, "down"), (201, "")]
    assert server.client.request("POST", "/", repeatable=True).status_code == 201
    assert len(server.keys) == 5 and len(set(server.keys)) == 1


@pytest.mark.parametrize(("step", "kind"), [(DROP, Unreachable), ((503, "down"), ApiError)])
def test_what_may_have_happened_is_not_repeated_unless_that_is_harmless(server, step, kind):
    server.script = [(429, "slow"), step]
    with pytest.raises(kind) as error:
        server.client.request("POST", "/")
    assert (len(server.keys), error.value.retryable) == (2, False)


@pytest.mark.parametrize(
    ("step", "retryable"), [((409, "already_decided"), False), ((429, "slow", "3600"), True)]
)
def test_a_refusal_or_a_long_wait_is_left_to_the_caller(server, step, retryable):
    server.script = [step]
    with pytest.raises(ApiError) as error:
        server.client.request("POST", "/", repeatable=True)
    assert (len(server.keys), error.value.code, error.value.retryable) == (1, step[1], retryable)
