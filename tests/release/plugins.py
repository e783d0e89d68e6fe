"""Installs the release's plugins as they are, and serves the providers that they buy from."""

import json
import runpy
import shutil
import threading
import tomllib
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


def install(release, site):
    """Into a folder for PYTHONPATH, as pip would."""
    example, every = (
        release / "examples/field-extraction",
        release / "tests/operating/every_plugin.py",
    )
    shutil.copytree(example / "procuregraph_fields", site / "procuregraph_fields")
    shutil.copy(every, site)
    groups = tomllib.loads((example / "pyproject.toml").read_text())["project"]["entry-points"]
    declared = [
        f"[{group}]\n{name} = {groups[group][name]}" for group in groups for name in groups[group]
    ]
    (about := site / "plugins-1.dist-info").mkdir()
    (about / "METADATA").write_text("Name: plugins\nVersion: 1\n")
    declared.append(runpy.run_path(every)["ENTRY_POINTS"])
    (about / "entry_points.txt").write_text("\n".join(declared))


def kiosk(redeemed):
    """A provider that answers in lines, and the issuer of the vouchers that it takes."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            voucher, amount = self.headers["Voucher"].split()
            redeemed[voucher] = int(amount)
            texts = self.rfile.read(int(self.headers["Content-Length"])).decode().split("\n")
            self.answer("\n".join(text.split()[0] for text in texts))

        def do_GET(self):
            self.answer(json.dumps(redeemed))

        def answer(self, text):
            self.send_response(200)
            self.end_headers()
            self.wfile.write(text.encode())

    return Handler


@contextmanager
def serving(handler):
    """Yields its port."""
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.05]).start()
        try:
            yield server.server_port
        finally:
            server.shutdown()
