import json
import os
import subprocess
import sys

import pytest
from click.testing import CliRunner

from procuregraph_cli import options
from procuregraph_cli.commands.sample import check_rows_for
from procuregraph_cli.main import COMMANDS, main
from procuregraph_cli.terminal import fields, show, table
from procuregraph_cli.views.reasons import explain
from procuregraph_policy.decisions.engine import RULES
from procuregraph_shared.graph import GRAPH
from tests.support.commands import BUY, User


@pytest.fixture
def run(tmp_path, monkeypatch):
    user = User(tmp_path, tmp_path / "home")
    monkeypatch.chdir(tmp_path)
    (tmp_path / "empty.csv").touch()
    (tmp_path / "broken.toml").write_text('[[provider]]\nid = "acme"\n')
    (tmp_path / "link.csv").symlink_to("known.csv")
    os.link(tmp_path / "tickets.csv", tmp_path / "twin.csv")
    environment = dict.fromkeys(os.environ) | user.environment
    yield lambda *arguments: CliRunner().invoke(main, arguments, env=environment)
    assert not user.home.root.exists(), "a stack was started"


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        (["--data", "empty.csv"], "empty.csv is empty"),
        (["--answer-key", "absent.csv"], "does not exist"),
        (["--budget", "0"], "more than zero"),
        (["--budget", "1,50"], "like 20 or 0.002"),
        (["--quality", "120%"], "like 85%"),
        (["--deadline", "2"], "like 2h"),
        (["--tag", "two words"], "is not a name"),
        (["--providers", "broken.toml"], "url: this is required"),
        (["--policy", "broken.toml"], "no such setting"),
        (["--out", "tickets.csv"], "would overwrite an input"),
        (["--out", "link.csv"], "would overwrite an input"),
        (["--out", "twin.csv"], "would overwrite an input"),
        (["--out", "absent/labelled.csv"], "cannot be written"),
        (["--out", "labelled.xlsx"], "Name it labelled.csv"),
        (["--out", "labelled.tsv"], "Name it labelled.csv"),
    ],
)
def test_bad_input_exits_2_with_its_remedy_before_a_stack_starts(run, flags, words):
    result = run(*BUY, *flags, "--yes", "--json")
    assert result.exit_code == 2
    assert words in result.stderr and words in json.loads(result.stdout)["error"]


def test_without_a_terminal_a_purchase_needs_yes(run):
    result = run(*BUY)
    assert (result.exit_code, "Add --yes" in result.stderr) == (2, True)


def test_quality_and_time_are_read_as_people_write_them():
    assert {options.quality(text) for text in ("85%", "85", "0.85", ".85", " 85.0 % ")} == {8500}
    assert {options.duration(text) for text in ("90m", "1h30m", "1.5 Hours", "5400s")} == {5400}
    assert options.comma_list('a, "b, c",d,') == ["a", "b, c", "d"]
    for read, text in [
        (options.quality, "1"),
        (options.quality, "85.555%"),
        (options.duration, "1h30"),
        (options.duration, "2 months"),
        (options.duration, "-1h"),
    ]:
        with pytest.raises(ValueError, match="write it like"):
            read(text)


def test_a_sample_is_just_large_enough_to_show_five_points():
    # 180 of 200 has a Wilson interval from 85.06%, and 171 of 190 from 84.91%.
    assert check_rows_for(8500) == 200
    assert check_rows_for(10_000) == 400


def test_other_peoples_text_steers_no_terminal(run, capsys, monkeypatch):
    hostile = "[red]x[/red] :tada: \x1b]0;title\x07\x9b2J\r\u202e"
    tame = r"[red]x[/red] :tada: \x1b]0;title\x07\x9b2J\r\u202e"
    show(hostile, table(["Name"], [[hostile]]), fields([("Name", hostile)]))
    assert capsys.readouterr().out.count(tame) == 3
    assert r"\x1b[2J" in run(*BUY, "--out", "\x1b[2J.xlsx").stderr


def test_every_policy_code_has_a_sentence_of_its_own():
    assert [code for *_, code in RULES if "missions events" in explain(code)] == []


def test_the_graph_is_the_declared_one(run):
    nodes = json.loads(run("graph", "--json").stdout)["nodes"]
    assert {node["name"]: tuple(node["goes_to"]) for node in nodes} == {
        name: node.goes_to for name, node in GRAPH.nodes.items()
    }


def test_every_command_has_help_and_the_list_imports_nothing_slow(run):
    assert [name for name in COMMANDS if run(name, "--help").exit_code] == []
    command = [sys.executable, "-X", "importtime", "-m", "procuregraph_cli", "--help"]
    imported = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    slow = "pydantic", "httpx", "rich", "opentelemetry"
    assert [name for name in slow if name in imported] == []
