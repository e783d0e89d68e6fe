"""The whole local stack, with the real services."""

import json
import os
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from threading import Barrier

import httpx
import psutil
import pytest
from click.testing import CliRunner

from procuregraph_cli.commands import Failed
from procuregraph_cli.local import stack
from procuregraph_cli.local.home import SERVICES, Home
from procuregraph_cli.local.roster import Identity, Roster
from procuregraph_cli.main import main

COMMAND = [sys.executable, "-m", "procuregraph_cli"]


def eventually(condition):
    deadline = time.monotonic() + 90
    while not (result := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.1)
    return result


def status(*flags):
    result = CliRunner().invoke(main, ["status", "--json", *flags])
    return json.loads(result.stdout) if result.exit_code == 0 else None


def every_process(sandbox=False):
    """The supervisor and all that descend from it, whether it has recorded them or not."""
    supervisor = psutil.Process(Roster.of(Home.of_user(sandbox)).processes["supervisor"].pid)
    return [Identity.of(p.pid) for p in (supervisor, *supervisor.children(recursive=True))]


def survivors(processes):
    return [process for process in processes if process.alive]


def services(*flags):
    return psutil.Process(eventually(lambda: status(*flags))["pids"]["services"])


@contextmanager
def up(*flags):
    with subprocess.Popen(
        [*COMMAND, "up", *flags], stdout=subprocess.PIPE, text=True, start_new_session=True
    ) as process:
        try:
            assert "is ready at" in process.stdout.readline()
            assert "/#/sign-in/" in process.stdout.readline()
            yield process
        finally:
            process.terminate()


def test_racing_commands_share_one_stack_and_leave_nothing_behind():
    together = Barrier(3, timeout=120)

    def read(_):
        with stack.use(sandbox=False, paying=False) as running:
            assert httpx.get(f"{running.gateway_url}/readyz", trust_env=False).status_code == 200
            processes = every_process()
            together.wait()
        return processes

    with ThreadPoolExecutor(3) as pool:
        seen = list(pool.map(read, range(3)))

    assert len({processes[0] for processes in seen}) == 1
    assert survivors(seen[0]) == []


def test_only_a_paying_command_brings_the_wallet_key():
    with stack.use(sandbox=True, paying=False) as reader:
        assert reader.catalogue.read_text()
        standby = services("--sandbox")
        assert "--standby" in standby.cmdline()
        assert "PROCUREGRAPH_X402_WALLET_KEY" not in standby.environ()

        with stack.use(sandbox=True, paying=True):
            assert not standby.is_running()
            full = services("--sandbox")
            assert "--standby" not in full.cmdline()
            assert "PROCUREGRAPH_X402_WALLET_KEY" in full.environ()

        eventually(lambda: not full.is_running())
        assert "--standby" in services("--sandbox").cmdline()
        processes = every_process(sandbox=True)
    assert survivors(processes) == []


@pytest.mark.long
def test_the_payer_brings_its_settings_and_a_second_cannot_have_others(monkeypatch):
    with stack.use(sandbox=False, paying=False):
        monkeypatch.setenv("ACME_API_KEY", "the payer's")
        with stack.use(sandbox=False, paying=True):
            assert services().environ()["ACME_API_KEY"] == "the payer's"
            monkeypatch.setenv("PROCUREGRAPH_X402_NETWORK", "eip155:84532")
            with pytest.raises(Failed, match="other payment settings"), stack.use(False, True):
                pass


def test_up_restarts_a_dead_service_and_stops_on_ctrl_c():
    with up("--processes") as keeper:
        pids = status()["pids"]
        assert set(pids) == {"supervisor", "postgres", "nats", *SERVICES}
        second = subprocess.run([*COMMAND, "up"], capture_output=True, text=True)
        assert (second.returncode, "already running" in second.stderr) == (1, True)

        os.kill(pids["saga"], signal.SIGKILL)
        eventually(lambda: (now := status()) and now["pids"]["saga"] != pids["saga"])
        processes = every_process()
        settings = Home.of_user(sandbox=False).settings()
        lines = str([psutil.Process(pid).cmdline() for pid in status()["pids"].values()])
        assert not any(s in lines for s in [settings.owner_key, *settings.passwords.values()])

        os.killpg(keeper.pid, signal.SIGINT)
        assert keeper.wait() == 0
        assert survivors(processes) == []


@pytest.mark.long
def test_a_killed_user_ends_the_stack_and_a_newcomer_waits_for_that():
    with up() as keeper:
        processes = every_process()
        keeper.kill()
        eventually(lambda: not Roster.of(Home.of_user(sandbox=False)).ready)
    with stack.use(sandbox=False, paying=False):
        assert survivors(processes) == []


@pytest.mark.long
def test_the_next_start_deals_with_a_crash_and_the_chain_survives():
    with up("--sandbox") as keeper:
        before = status("--sandbox")
        processes = every_process(sandbox=True)
        market = Roster.of(Home.of_user(sandbox=True)).processes["sandbox"]
        keeper.send_signal(signal.SIGSTOP)  # Or it would clear up by itself.
        for pid in (before["pids"]["supervisor"], before["pids"]["postgres"], market.pid):
            os.kill(pid, signal.SIGKILL)
        keeper.kill()
    assert survivors(processes)
    assert status("--sandbox") is None

    with up("--sandbox"):
        assert survivors(processes) == []
        after = status("--sandbox")
        assert {**after, "pids": None} == {**before, "pids": None}

        market = Home.of_user(sandbox=True).market()
        settings = {
            "PROCUREGRAPH_X402_NETWORK": market["network"],
            "PROCUREGRAPH_X402_RPC_URL": market["rpc_url"],
            "PROCUREGRAPH_X402_WALLET_KEY": market["buyer_key"],
        }
        assert "holds 1000000.00 USDC" in CliRunner().invoke(main, "doctor", env=settings).output
        settings["PROCUREGRAPH_X402_NETWORK"] = "eip155:8453"
        assert "leads to eip155:10143" in CliRunner().invoke(main, "doctor", env=settings).output


def test_a_process_that_cannot_start_fails_the_command_with_its_log(tmp_path, monkeypatch):
    broken = tmp_path / "nats-server"
    broken.write_text("#!/bin/sh\necho 'the disk is on fire' >&2; exit 1\n")
    broken.chmod(0o755)
    monkeypatch.setenv("PROCUREGRAPH_NATS_SERVER", str(broken))

    with pytest.raises(Failed, match=r"(?s)nats could not start.*on fire"), stack.use(False, False):
        pass

    assert survivors(Roster.of(Home.of_user(sandbox=False)).processes.values()) == []


def test_up_refuses_a_broken_catalogue(tmp_path):
    (tmp_path / "providers.toml").write_text("[[provider]\n")
    command = [*COMMAND, "up", "--providers", "providers.toml"]
    result = subprocess.run(command, capture_output=True, text=True, cwd=tmp_path)
    assert result.returncode == 2
    assert "Error: providers.toml: " in result.stderr
    assert status() is None
