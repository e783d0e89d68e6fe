"""The receipts that record_missions.py saved, and a way to run commands on them."""

import json
from pathlib import Path

from click.testing import CliRunner

from procuregraph_cli.main import main
from procuregraph_records.integrity import events_of, open_receipt
from tests.support.deployment import OWNER_KEY
from tests.support.receipts import bodies_of, resigned

FOLDER = Path(__file__).with_name("recorded")
RECORDED = {path.stem: path for path in sorted(FOLDER.glob("*.json"))}


def receipt(name):
    return open_receipt(RECORDED[name].read_bytes())


def events(name, type=None):
    return [event for event in events_of(receipt(name)) if type in (None, event.fact.type)]


def altered(name, folder, type, alter):
    """A soundly signed copy, in which `alter` has had the data of every event of this type."""
    content = RECORDED[name].read_bytes()
    bodies = bodies_of(content)
    for body in bodies:
        if body["type"] == type:
            alter(body["data"])
    path = folder / f"altered-{name}.json"
    path.write_bytes(resigned(content, bodies))
    return path


def run(*arguments, status=0, server=None, key=OWNER_KEY):
    env = {"PROCUREGRAPH_URL": server.url, "PROCUREGRAPH_API_KEY": key} if server else None
    result = CliRunner().invoke(main, list(map(str, arguments)), env=env, catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result


def run_json(*arguments, **options):
    return json.loads(run(*arguments, "--json", **options).stdout)
