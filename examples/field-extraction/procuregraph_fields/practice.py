"""Writes generated emails and a catalogue into the current folder, and serves its two providers.

Each provider is a regular expression. The cheaper one misses order numbers that have no dash.
"""

import csv
import json
import re
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from random import Random

PROVIDERS = {"hasty": (r"[A-Z]{2}-\d{5}", "0.0001"), "careful": (r"[A-Z]{2}[- ]?\d{5}", "0.0004")}
EMAILS = (
    "Order {} arrived with a cracked screen.",
    "Could you tell me where {} is? It was due on Monday.",
    "I was charged twice for #{}, please refund one.",
    "Please cancel my order ({}) before it ships.",
)


class Extractor(BaseHTTPRequestHandler):
    def do_POST(self) -> None:
        pattern, _ = PROVIDERS[self.path.strip("/")]
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        found = [(item["id"], re.search(pattern, item["text"])) for item in request["items"]]
        results = [{"id": id, "label": match and match[0]} for id, match in found]
        self.send_response(200)
        self.end_headers()
        self.wfile.write(json.dumps({"results": results}).encode())

    def log_message(self, format: str, *arguments: object) -> None:
        pass


def write_emails() -> None:
    """The first 300 have their order number filled in, and 100 are left to buy."""
    random = Random(1)
    with Path("emails.csv").open("w", newline="") as file:
        rows = csv.writer(file)
        rows.writerow(["text", "order"])
        for row, digits in enumerate(random.sample(range(10_000, 100_000), 400)):
            written = f"PX{random.choice(['-', '-', ' ', ''])}{digits}"
            rows.writerow([random.choice(EMAILS).format(written), f"PX-{digits}" * (row < 300)])


def write_catalogue(port: int) -> None:
    entries = (
        f'[[provider]]\nid = "{id}"\nurl = "http://127.0.0.1:{port}/{id}"\nwork = ["fields"]\n'
        f'rail = "metered"\nprice_per_item = "{price}"\n'
        for id, (_, price) in PROVIDERS.items()
    )
    Path("providers.toml").write_text("\n".join(entries))


if __name__ == "__main__":
    server = ThreadingHTTPServer(("127.0.0.1", 0), Extractor)
    write_emails()
    write_catalogue(server.server_port)
    server.serve_forever()
