"""What the commands make of a receipt."""

from tests.release.archive import ROOT
from tests.release.command_line import run_json

_OF_A_DECISION = ("step", "node", "rule", "policy_version", "result")


def describe(tree=ROOT):
    recorded = sorted((tree / "tests" / "records" / "recorded").glob("*.json"))
    return {file.stem: outcome(file) for file in recorded}


def outcome(file):
    verified, report = run_json("receipt", "verify", file)
    replayed, replay = run_json("missions", "replay", file)
    decisions = [[each[name] for name in _OF_A_DECISION] for each in replay.get("decisions", ())]
    return {
        "exit_statuses": [verified, replayed],
        "verify": report,
        "replay": replay | {"decisions": decisions},
    }
