"""The release's plugins run unchanged, on a local stack whose folder the release made."""

import runpy
from decimal import Decimal
from functools import partial
from pathlib import Path
from subprocess import PIPE

import pytest

from procuregraph import Client
from tests.release import plugins, rows
from tests.release.archive import start
from tests.release.command_line import run_json, running, until

pytestmark = pytest.mark.server


@pytest.fixture(scope="module")
def home(release, tmp_path_factory):
    folder = tmp_path_factory.mktemp("stack")
    settings = {"PROCUREGRAPH_HOME": str(folder / "home")}
    assert start(release, "procuregraph_cli", "fund", "12.34", settings=settings).wait() == 0
    plugins.install(release, folder / "site")
    with_plugins = settings | {"PYTHONPATH": str(folder / "site")}
    with running("up", settings=with_plugins, stdout=PIPE, text=True) as stack:
        assert stack.stdout.readline(), "The release's local stack could not be opened."
        yield settings


@pytest.fixture
def command(home, tmp_path, monkeypatch):
    """It reaches the stack as a server, since this process has no plugins."""
    monkeypatch.chdir(tmp_path)
    _, status = run_json("status", **home)
    return partial(
        run_json, PROCUREGRAPH_URL=status["gateway_url"], PROCUREGRAPH_API_KEY=status["api_key"]
    )


def buy(command, agent, sentence, *flags):
    """The rule `second_opinion` has every purchase wait for a person."""
    command("agents", "create", agent)
    # Only the release has put money in.
    assert command("agents", "grant", agent, "5")[0] == 0
    key = command("keys", "create", "--agent", agent)[1]["key"]
    status, mission = command(
        "buy", sentence, *flags, "--out", "out.csv", "--yes", PROCUREGRAPH_API_KEY=key
    )
    assert (status, mission.get("reason")) == (3, "approval_needed"), mission
    status, mission = command("missions", "approve", mission["id"], "--yes", "--out", "out.csv")
    assert (status, mission.get("status")) == (0, "completed"), mission
    return mission, rows.read(Path("out.csv").read_text())


def list_providers(command):
    server = command.keywords
    with Client(server["PROCUREGRAPH_URL"], server["PROCUREGRAPH_API_KEY"]) as owner:
        owner.request("PUT", "/api/providers", content=Path("providers.toml").read_bytes())


def test_the_example_grader_buys_field_extraction(command, release):
    practice = runpy.run_path(release / "examples/field-extraction/procuregraph_fields/practice.py")
    with plugins.serving(practice["Extractor"]) as port:
        practice["write_emails"]()
        practice["write_catalogue"](port)
        list_providers(command)
        sentence = "Copy the order number from each email, at least 90% right, under $1"
        flags = ("--work", "fields", "--data", "emails.csv", "--label-column", "order")
        mission, table = buy(command, "extractor", sentence, *flags)

    bought = table[300:]
    assert (mission["provider"], len(bought)) == ("careful", 100)
    assert all(len(row["order"]) >= 7 and row["order"] in row["text"] for row in bought)
    # The key spells every order with a dash, so only the plugin's grader could pass these.
    assert any("-" not in row["order"] for row in bought)


def test_a_rail_an_api_a_rule_and_checks_take_part_in_a_mission(command):
    Path("tickets.csv").write_text(file := rows.tickets("kiosk", known=180, work=40))
    with plugins.serving(plugins.kiosk(redeemed := {})) as port:
        url = f'"http://127.0.0.1:{port}/"'
        entry = f'url = {url}\nsettings.issuer = {url}\napi = "lines"\nrail = "vouchers"\n'
        Path("providers.toml").write_text(
            "".join(
                f'[[provider]]\nid = "{id}"\nprice_per_item = "0.001"\n{entry}'
                for id in ("kiosk", "shady")
            )
        )
        list_providers(command)
        mission, table = buy(command, "labeller", rows.SENTENCE, "--data", "tickets.csv")
        status, audit = command("audit")

    assert table == rows.filled_in(file)
    assert Decimal(mission["spent"]) * 10**6 == sum(redeemed.values()) > 0
    assert (status, audit["problems"]) == (0, [])
    blocks = [(each["provider"], each["codes"]) for each in mission["blocks"]]
    assert blocks == [("shady", ["plugin_rule_failed"])]

    def warnings():
        return "".join(command("missions", "show", mission["id"])[1]["warnings"])

    # Checks are aside from the flow, so their flags may come after its end.
    until(lambda: all(flag in warnings() for flag in ("answers_repeat", "check_failed")), warnings)
