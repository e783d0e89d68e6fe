"""What becomes of a mission whose command, or whose whole stack, goes away."""

import json
import os
import signal

import pytest

from procuregraph import Client
from procuregraph_cli.local.roster import Roster
from procuregraph_shared.domain.money import parse_dollars
from tests.support.commands import BUY, User, until

pytestmark = pytest.mark.server

SLOW_BUY = (*BUY, "--providers", "providers.toml", "--yes", "--json")


@pytest.fixture
def user(tmp_path):
    user = User(tmp_path, tmp_path / "home", ["--sandbox"])
    yield user
    user.end_stack()


def owner(user):
    settings = user.home.settings()
    return Client(settings.gateway_url, settings.owner_key)


def start_buying(user, vendor, *flags):
    """Returns the command and its mission's id once the first labels have come.

    After two audition calls and the first tranche, the vendor holds calls until it is switched.
    """
    user.market.switch(vendor["id"], hold=True, after=3, validity=600)
    process = user.start(*SLOW_BUY, *flags)
    id = next(line.split()[-1] for line in process.stderr if line.startswith("Following"))
    with owner(user) as client:
        until(lambda: client.mission(id).items_labelled)
    return process, id


def release_once_paused(user, vendor, id):
    with owner(user) as client:
        until(lambda: client.mission(id).status == "paused")
    user.market.switch(vendor["id"], validity=600)


def test_ctrl_c_pauses_and_nothing_goes_on_until_resume(user):
    with user.up():
        vendor = user.vendor()
        before = user.wallet()
        buying, id = start_buying(user, vendor)
        os.killpg(buying.pid, signal.SIGINT)
        release_once_paused(user, vendor, id)
        said = user.finish(buying, status=3)
        paused = json.loads(said.stdout)
        assert paused["status"] == "paused" and 0 < paused["items_labelled"] < paused["items"]
        assert before - user.wallet() == parse_dollars(paused["spent"])
        assert f"missions cancel {id[:8]} --sandbox" in said.stderr
        assert user.json("missions", "show", id)["spent"] == paused["spent"]

    # With nobody else holding the stack, the command that it printed runs the mission to its end.
    hint = next(line for line in said.stderr.splitlines() if line.startswith("Resume"))
    done = user.json(*hint.split()[2:])
    assert done["status"] == "completed"
    assert all(row["label"] for row in user.read("labelled.csv"))


def test_up_resumes_after_kill_9_with_a_process_for_each_service(user):
    with user.up() as keeper:
        vendor = user.vendor()
        before = user.wallet()
        buying, id = start_buying(user, vendor)
        pids = user.json("status")["pids"]
        for process in (buying, keeper):
            process.send_signal(signal.SIGSTOP)  # Or it would clear up by itself.
        for pid in (*pids.values(), buying.pid, keeper.pid):
            os.kill(pid, signal.SIGKILL)
        buying.communicate()
        user.market.switch(vendor["id"], validity=600)

    with user.up("--processes"), owner(user) as client:
        assert "saga" in Roster.of(user.home).processes
        resumed = client.wait(id)
        fresh = user.json(*SLOW_BUY)
        assert (resumed.status, fresh["status"]) == ("completed", "completed")
        spent = parse_dollars(str(resumed.spent)) + parse_dollars(fresh["spent"])
        assert before - user.wallet() == spent
        assert user.json("audit")["problems"] == []


@pytest.mark.long
def test_cancel_sets_no_other_mission_going(user):
    with user.up(), owner(user) as client:
        vendor, ids = user.vendor(), []
        for tag in ("kept", "cancelled"):  # The very same command would join the first mission.
            buying, id = start_buying(user, vendor, "--tag", tag)
            buying.terminate()
            release_once_paused(user, vendor, id)
            user.finish(buying, status=3)
            ids.append(id)
        kept, cancelled = ids
        user.market.switch(vendor["id"], hold=True)
        client.resume(kept)

    before = user.json("missions", "show", kept)
    assert before["status"] == "running"
    assert "1 other would go on spending" in user.run("missions", "cancel", cancelled).stdout
    assert user.json("missions", "pause", kept)["spent"] == before["spent"]
    assert user.json("missions", "cancel", cancelled)["status"] == "cancelled"
