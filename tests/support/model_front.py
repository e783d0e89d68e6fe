"""Vendors' free routes on loopback, in front of the sandbox's models, which do the labelling."""

import json
import threading
from contextlib import contextmanager
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit
from uuid import uuid4

import httpx

KEY = "sk-front-" + "k" * 24


@dataclass
class Front:
    behind: str
    model: str
    url: str = ""
    key: str | None = KEY
    pages: dict = field(default_factory=dict)
    """By path, a document or a pair of a status and a document. Any other path is a 404."""
    chats: list = field(default_factory=list)
    asked: list = field(default_factory=list)
    chat_status: int | None = None

    def lists(self, *names, at="/v1", **card):
        self.pages[f"{at}/models"] = {"object": "list", "data": [{"id": n, **card} for n in names]}

    def answer(self, method, path, headers, body):
        self.asked.append((method, path))
        given = (headers["Authorization"], f"Bearer {headers['x-api-key']}")
        if self.key and f"Bearer {self.key}" not in given and "/api/v1/models" not in path:
            return 401, {"error": {"message": f"Incorrect API key: {given[0]}"}}
        if method == "GET":
            page = self.pages.get(path, (404, {}))
            return page if isinstance(page, tuple) else (200, page)
        self.chats.append(chat := json.loads(body))
        if self.chat_status:
            return self.chat_status, {"error": {"message": "No."}}
        sent = chat | {"model": self.model}
        reply = httpx.post(self.behind, json=sent, trust_env=False, verify=False, timeout=60)
        return reply.status_code, reply.json()


@contextmanager
def open_front(market):
    terms = {"api": "openai", "rail": "metered", "input_price": "1", "output_price": "4"}
    model = market.add_vendor(**terms, batch=25, concurrency=8, model=uuid4().hex)["model"]
    front = Front(f"{market.url}/v1/chat/completions", model)

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            body = self.rfile.read(int(self.headers["Content-Length"] or 0))
            status, page = front.answer(self.command, urlsplit(self.path).path, self.headers, body)
            self.send_response(status)
            self.end_headers()
            self.wfile.write(json.dumps(page).encode())

        do_POST = do_GET

        def log_message(self, *_):
            pass

    class Server(ThreadingHTTPServer):
        request_queue_size = 64

    with Server(("127.0.0.1", 0), Handler) as server:
        front.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield front
        finally:
            server.shutdown()
