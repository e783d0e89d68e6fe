"""A user's script, written against the release. It keeps each command's exit status and JSON."""

import json
import os
import re
import sys
from pathlib import Path

from procuregraph import Client
from tests.release import rows
from tests.release.archive import assert_imports_are_from_this_tree, start
from tests.release.command_line import run_json


def run(tree, folder, settings):
    """Run it with the commands and the client of `tree`, against the deployment with `settings`."""
    folder.mkdir()
    server = {
        "PROCUREGRAPH_URL": f"http://127.0.0.1:{settings['PROCUREGRAPH_GATEWAY_PORT']}",
        "PROCUREGRAPH_API_KEY": settings["PROCUREGRAPH_GATEWAY_OWNER_KEY"],
    }
    assert start(tree, __name__, folder, settings=server).wait() == 0
    return json.loads((folder / "said.json").read_text())


def use(agent):
    said = {}

    def command(name, *arguments, **settings):
        said[name] = run_json(*name.partition(",")[0].split(), *arguments, **settings)
        return said[name][1]

    command("fund", "20")
    command("agents create", agent)
    command("agents grant", agent, "20")
    key = command("keys create", "--agent", agent)
    as_agent = {"PROCUREGRAPH_API_KEY": key["key"]}

    Path("tickets.csv").write_text(file := rows.tickets(agent, known=180, work=40))
    # Without its first word, a row says nothing of its label.
    Path("noise.csv").write_text(re.sub(r"(?m)^\w+ ", "", file))
    order = (rows.SENTENCE, "--out", "out.csv", "--yes", "--data")
    id = command("buy, waiting", *order, "tickets.csv", **as_agent)["id"]
    command("missions approve", id, "--yes", "--out", "out.csv")
    assert rows.read(Path("out.csv").read_text()) == rows.filled_in(file)
    command("buy, failing", *order, "noise.csv", **as_agent)
    command("missions pause, refused", id)
    for name in ("missions show", "missions events", "missions story", "telemetry"):
        command(name, id)
    for name in ("missions list", "agents list", "keys list", "policy history"):
        command(name)

    with Client(api_key=key["key"]) as client:
        preview = client.preview(rows.SENTENCE, "tickets.csv")
        compared = client.create(rows.SENTENCE, "tickets.csv", compare_only=True)
        client.run(compared.id)
        assert client.wait(compared.id).status == "completed"
        assert [quote.provider for quote in preview.quotes] == ["shop"]
        assert client.result(id).content == Path("out.csv").read_bytes()
    command("keys revoke", key["id"])
    return said


if __name__ == "__main__":
    os.chdir(sys.argv[1])
    Path("said.json").write_text(json.dumps(use(agent=Path.cwd().name)))
    assert_imports_are_from_this_tree()
