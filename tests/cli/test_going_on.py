"""Two commands at once, the same command again, and `missions retry`."""

import json
import re
import signal

import pytest

from procuregraph_sandbox.catalogue import as_toml
from procuregraph_shared.domain.money import parse_dollars
from tests.support.commands import BUY, FILES, SENTENCE, User, until
from tests.support.posts import ESCAPE, MARKUP, RUDE, missing_one_in, posts
from tests.support.scripted import scripted_providers

pytestmark = pytest.mark.server


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    folder = tmp_path_factory.mktemp("going-on")
    keeper = User(folder, folder / "home", ["--sandbox"])
    with keeper.up():
        yield folder / "home"
    keeper.end_stack()


@pytest.fixture
def user(home, tmp_path):
    return User(tmp_path, home, ["--sandbox"])


def texts_seen(user, vendor):
    requests = user.market.requests(vendor["id"])
    return {item["text"] for each in requests for item in each["body"]["items"]}


def test_two_purchases_at_once_each_send_their_rows_to_their_own_provider(user):
    vendors, commands = {}, []
    for name in ("left", "right"):
        vendors[name] = user.market.add_vendor(rail="metered")
        user.market.switch(vendors[name]["id"], record=True)
        (user.folder / f"{name}.toml").write_text(as_toml([vendors[name] | {"id": "mine"}]))
        user.write(f"{name}.csv", ["text"], ([f"{text} ({name})"] for text in user.truth))
    for name in vendors:
        files = ("--data", f"{name}.csv", "--answer-key", "known.csv", "--out", f"{name}-out.csv")
        commands.append(user.start("buy", SENTENCE, *files, "--providers", f"{name}.toml", "--yes"))
    for command in commands:
        user.finish(command)
    for name, vendor in vendors.items():
        work = {text for text in texts_seen(user, vendor) if text.endswith(("(left)", "(right)"))}
        assert work == {f"{text} ({name})" for text in user.truth}


def test_after_kill_9_the_same_command_joins_its_mission(user):
    vendor = user.vendor({"hold": True, "after": 3, "validity": 600, "record": True})
    buy = (*BUY, "--providers", "providers.toml", "--yes", "--json")
    killed = user.start(*buy)
    id = next(line.split()[-1] for line in killed.stderr if line.startswith("Following"))
    until(lambda: len(user.market.transfers(vendor["pay_to"])) >= 3)
    killed.send_signal(signal.SIGKILL)
    killed.communicate()
    user.market.switch(vendor["id"], validity=600)

    again = user.run(*buy)
    mission = json.loads(again.stdout)
    assert (mission["id"], mission["status"]) == (id, "completed")
    assert f"Joining mission {id}" in again.stderr
    paid = sum(transfer.amount for transfer in user.market.transfers(vendor["pay_to"]))
    assert paid == parse_dollars(mission["spent"])
    assert all(row["label"] for row in user.read("labelled.csv"))


def test_the_retry_that_a_failed_purchase_prints_finishes_the_file(user):
    vendor = user.vendor({"after": 3, "fault": "wrong_body"}, rail="metered")
    failed = user.run(*BUY, "--details", "--providers", "providers.toml", "--yes", status=1)
    before = user.read("labelled.csv")
    blank = sum(not row["label"] for row in before)
    assert f"{60 - blank} of 60 rows labelled, {blank} blank" in failed.stdout
    assert "of the delivered labels are right" in failed.stdout
    user.market.switch(vendor["id"], record=True)

    hint = next(line for line in failed.stdout.splitlines() if line.startswith("Retry"))
    retry = (*hint.split()[2:], "--yes")
    done = user.json(*retry)
    assert (done["status"], done["rows"]["blank"]) == ("completed", 0)
    wanted = {row["text"] for row in before if row["label_standing"] != "ok"}
    assert texts_seen(user, vendor) & set(user.truth) == wanted
    assert {row["label_standing"] for row in user.read("labelled.csv")} == {"ok"}

    # Asked again, it goes on from that retry, and so has nothing to pay for.
    once_more = user.json(*retry, *FILES)
    assert (once_more["retries"], once_more["spent"]) == (done["id"], "0.00")


def test_a_best_effort_at_targets_for_a_label_is_reported_with_its_mistakes(user):
    user.write("known.csv", ["text", "label"], posts(range(200)).items())
    user.write("tickets.csv", ["text"], ([text] for text in posts(range(200, 260))))
    targets = ("--recall", f"{RUDE}=99%", "--macro-f1", "0.6", "--best-effort")
    with scripted_providers() as scripts:
        catalogue = as_toml([scripts.entry("acme", missing_one_in(3))])
        (user.folder / "providers.toml").write_text(catalogue)
        buy = ("buy", "Label these posts, under $5", *BUY[2:], "--providers", "providers.toml")
        report = user.run(*buy, *targets, "--yes", status=1).stdout

    said = dict(re.findall(r"(recall|macro-F1).* [0-9.]+%, (.* of [0-9]+%)", report))
    assert said == {
        "recall": "not accepted against the target of 99%",
        "macro-F1": "meets the target of 60%",
    }
    assert "only if they resemble the file" in report and "The best effort missed" in report
    assert all(row["label"] for row in user.read("labelled.csv"))

    id = re.search(r"Mission +(\S+)", report)[1]
    listed = user.run("missions", "mistakes", id).stdout
    wrong = [line.split()[-2:] for line in listed.splitlines() if line.startswith(MARKUP)]
    assert wrong and all(each == [RUDE, "fine"] for each in wrong) and ESCAPE not in listed
