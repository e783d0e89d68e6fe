"""What a program written against the release relies on is still there. No server is needed."""

import json
import re

import pytest

from tests.release.command_line import run_json
from tests.release.comparing import losses
from tests.release.snapshot import released
from tests.release.surface import (
    commands,
    http_api,
    mcp_tools,
    messages,
    migrations,
    python_api,
    receipts,
    schemas,
    settings,
    toml_files,
)

KINDS = [commands, http_api, mcp_tools, migrations, python_api, settings, toml_files]


def name_of(kind):
    return kind.__name__.rpartition(".")[2]


@pytest.mark.parametrize("kind", KINDS, ids=name_of)
def test_nothing_that_was_released_is_lost(kind):
    old = released(name_of(kind))
    assert old and list(kind.breaks(old, kind.describe())) == []


def test_every_node_reads_the_message_that_the_release_sent_it():
    assert list(messages.breaks(released("messages"), messages.readers())) == []


def test_no_value_is_added_that_the_releases_client_would_refuse():
    def closed_lists(api):
        route = schemas.inlined(api["operations"]["GET /api/missions/{mission_id}"], api)
        mission = route["received"]["properties"]["200 application/json"]["properties"]
        basis = mission["payments"]["items"]["properties"]["basis"]
        return set(mission["status"]["enum"]), set(basis["enum"])

    assert closed_lists(http_api.describe()) == closed_lists(released("http_api"))


def test_the_releases_catalogues_and_policy_still_load(release):
    def blocks(page):
        return re.findall(r"```toml\n(.*?)```", (release / "docs" / page).read_text(), re.DOTALL)

    examples = [file.read_text() for file in (release / "examples").glob("*.toml")]
    examples += [text for text in blocks("providers.md") + blocks("cards.md") if "[[" in text]
    loaded = [toml_files.load(text) for text in examples]
    assert len(loaded) == 6 and all(each.provider or each.bazaar for each in loaded)
    # The page spells out the defaults.
    assert [toml_files.load(text) for text in blocks("policy.md")] == [toml_files.load("")]


def test_the_releases_receipts_verify_and_replay_to_the_same_result(release):
    old = released("receipts")
    assert [each["exit_statuses"] for each in old.values()] == [[0, 0]] * 6
    assert list(losses(old, receipts.describe(release))) == []


def test_commands_exit_as_documented_on_a_failed_check_and_on_bad_input(release, tmp_path):
    receipt = json.loads((release / "tests/records/recorded/x402.json").read_text())
    receipt["events"][-1]["body"] += " "
    (altered := tmp_path / "altered.json").write_text(json.dumps(receipt))
    (other := tmp_path / "other.json").write_text("[]")

    outcome = receipts.outcome(altered)
    assert (outcome["exit_statuses"], outcome["verify"]["ok"]) == ([1, 1], False)
    for expected, *arguments in [(1, "status"), (2, "receipt", "verify", other), (2, "buy")]:
        status, document = run_json(*arguments, PROCUREGRAPH_HOME=str(tmp_path))
        assert (status, list(document)) == (expected, ["error"])
