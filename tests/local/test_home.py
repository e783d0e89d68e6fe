import json
import socket
import stat
import subprocess
import sys

import pytest
from click.testing import CliRunner

from procuregraph_cli.commands import Failed
from procuregraph_cli.local import roster as roster_module
from procuregraph_cli.local.home import Home
from procuregraph_cli.local.roster import Identity, Roster
from procuregraph_cli.main import main

IGNORES_SIGTERM = "import signal, sys; signal.signal(15, signal.SIG_IGN); print(); sys.stdin.read()"


def prepared(sandbox):
    home = Home.of_user(sandbox)
    with home.try_lock():
        home.create_folders()
        home.prepare_settings()
    return home


@pytest.fixture
def stubborn():
    command = [sys.executable, "-u", "-c", IGNORES_SIGTERM]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        process.stdout.readline()
        yield process


def test_settings_are_picked_once_kept_private_and_differ_between_stacks():
    home = prepared(sandbox=False)
    first = home.settings()

    assert home.prepare_settings() == first
    assert prepared(sandbox=True).settings().owner_key != first.owner_key
    assert stat.S_IMODE((home.folder / "settings.json").stat().st_mode) == 0o600
    assert first.owner_key not in repr(first)


def test_a_taken_port_is_replaced_and_nothing_else():
    home = prepared(sandbox=False)
    before = home.settings()
    with socket.create_server(("127.0.0.1", before.ports["postgres"])):
        after = home.prepare_settings()

    assert {name for name in after.ports if after.ports[name] != before.ports[name]} == {"postgres"}
    assert after.passwords == before.passwords
    assert home.settings() == after


def test_the_markets_port_cannot_move_because_missions_hold_its_address():
    home = prepared(sandbox=True)
    port = home.settings().ports["market"]
    with socket.create_server(("127.0.0.1", port)), pytest.raises(Failed, match=f"port {port}"):
        home.prepare_settings()


def test_lost_passwords_are_not_silently_replaced():
    home = prepared(sandbox=False)
    (home.folder / "postgres").mkdir()
    (home.folder / "settings.json").unlink()
    with pytest.raises(Failed, match="Restore it"):
        home.prepare_settings()


def test_a_reused_pid_is_never_signalled(stubborn, monkeypatch):
    monkeypatch.setattr(roster_module, "STOP_TIMEOUT_S", 0.2)
    home = prepared(sandbox=False)
    earlier = {"pid": stubborn.pid, "started": Identity.of(1).started}
    saved = {"ready": True, "processes": {"services": earlier}}
    (home.folder / "processes.json").write_text(json.dumps(saved))

    Roster.of(home).end_all()

    assert stubborn.poll() is None
    assert Roster.of(home).processes == {}


def test_a_leftover_that_will_not_stop_is_killed_unless_it_is_anvil(stubborn, monkeypatch):
    monkeypatch.setattr(roster_module, "STOP_TIMEOUT_S", 0.5)
    roster = Roster.of(prepared(sandbox=True))
    roster.add("anvil", stubborn.pid)
    with pytest.raises(Failed, match="still stopping"):
        roster.end_all()
    assert stubborn.poll() is None

    roster.add("services", stubborn.pid)
    roster.end_all()
    assert stubborn.wait() == -9


def test_reset_asks_and_deletes_only_a_stopped_sandbox():
    real, sandbox = prepared(sandbox=False), prepared(sandbox=True)
    with sandbox.try_lock():
        running = CliRunner().invoke(main, ["sandbox", "reset", "--yes"])
    assert running.exit_code == 1
    assert "is running" in running.output
    assert CliRunner().invoke(main, ["sandbox", "reset"], input="n\n").exit_code == 1
    assert sandbox.folder.exists()

    assert CliRunner().invoke(main, ["sandbox", "reset"], input="y\n").exit_code == 0
    assert [path for path in sandbox.root.iterdir() if path.is_dir()] == [real.folder]


def test_status_starts_and_creates_nothing(root):
    result = CliRunner().invoke(main, ["status", "--json"])
    assert (result.exit_code, list(json.loads(result.stdout))) == (1, ["error"])
    assert "procuregraph up" in result.stderr
    assert not root.exists()
