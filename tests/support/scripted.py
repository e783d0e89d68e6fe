"""Providers that answer by a function of the text, and files made up to show one thing."""

import csv
import io
import json
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

from tests.support.deployment import AGENT_KEY, OWNER_KEY, as_csv


class Scripted:
    """Speaks the `labels` API on loopback, for any number of providers."""

    def __init__(self, port, scripts):
        self.port, self.scripts = port, scripts

    def entry(self, id, answer, price="0.00001", **terms):
        self.scripts[f"/{id}"] = answer
        url = f"http://127.0.0.1:{self.port}/{id}"
        return {
            "id": id,
            "url": url,
            "rail": "metered",
            "price_per_item": price,
            "max_batch": 500,
            **terms,
        }


def _result(answer):
    """A label, or a label and a confidence."""
    label, *stated = answer if isinstance(answer, tuple) else [answer]
    return {"label": label} | ({"confidence": stated[0]} if stated else {})


@contextmanager
def scripted_providers():
    scripts = {}

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            items = json.loads(self.rfile.read(int(self.headers["Content-Length"])))["items"]
            results = [
                {"id": each["id"], **_result(scripts[self.path](each["text"]))} for each in items
            ]
            body = json.dumps({"results": results}).encode()
            self.send_response(200)
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        yield Scripted(server.server_port, scripts)
        server.shutdown()


async def request_for(product, sentence, data, key=None, as_agent=AGENT_KEY, **more):
    """`data` is texts, or a file's bytes. `key` is texts with their labels."""
    data = data if isinstance(data, bytes) else as_csv(["text"], ([text] for text in data))
    request = {
        "sentence": sentence,
        "data": await product.upload("data.csv", data, as_agent),
        **more,
    }
    if key:
        request["answer_key"] = await product.upload(
            "key.csv", as_csv(["text", "label"], key.items()), as_agent
        )
    return request


async def previewed(product, request):
    return await product.call("POST", "/api/previews", request, key=AGENT_KEY)


async def bought(product, request):
    id = (await product.call("POST", "/api/missions", request, key=AGENT_KEY))["id"]
    await product.call("POST", f"/api/missions/{id}/run", {"sponsor": True}, key=OWNER_KEY)
    return await product.ended(id)


async def result_of(product, mission, **query):
    reply = await product.request("GET", f"/api/missions/{mission['id']}/result", params=query)
    return list(csv.DictReader(io.StringIO(reply.text)))
