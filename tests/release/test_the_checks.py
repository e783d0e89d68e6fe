"""Each check notices a break. Most are given a snapshot and a damaged copy of it."""

from functools import reduce
from importlib import import_module
from operator import getitem

import pytest
from pydantic import create_model

from tests.release.archive import start
from tests.release.comparing import losses, shape
from tests.release.snapshot import released
from tests.release.surface import messages, python_names, toml_files

GONE = object()
MISSION = "components|schemas|Mission|properties"
REQUEST = "components|schemas|MissionRequest"
RESULT = "operations|GET /api/missions/{mission_id}/result"
RAIL = "procuregraph_saga.rails.rail:Rail"


def breaks_after(kind, place, value):
    *parents, last = place.split("|")
    parent = reduce(getitem, parents, changed := released(kind))
    if value is GONE:
        del parent[last]
    else:
        parent[last] = value
    return list(import_module(f"tests.release.surface.{kind}").breaks(released(kind), changed))


@pytest.mark.parametrize(
    ("kind", "place", "value", "complaint"),
    [
        ("http_api", RESULT, GONE, "result is gone"),
        ("http_api", f"{RESULT}|sent|properties|query merged", GONE, "merged is gone"),
        ("http_api", f"{RESULT}|sent|properties|query merged|default", False, "defaulted to True"),
        ("http_api", f"{REQUEST}|required", ["sentence", "data", "tags"], "tags is newly required"),
        ("http_api", f"{REQUEST}|properties|tags|maxItems", 3, "tighter maxItems"),
        ("http_api", f"{MISSION}|follow_on", GONE, "follow_on is gone"),
        ("http_api", f"{MISSION}|items|type", "string", "items may now be string"),
        ("http_api", f"{MISSION}|status|enum", ["running"], "has lost 'paused'"),
        ("commands", "procuregraph missions pause", GONE, "pause is gone"),
        ("commands", "procuregraph buy|properties|--fallback", GONE, "--fallback is gone"),
        ("commands", "procuregraph buy|properties|--yes|type", "value", "no longer takes flag"),
        ("commands", "procuregraph audit|required", ["--json"], "newly required"),
        ("mcp_tools", "buy_labels", GONE, "buy_labels is gone"),
        ("mcp_tools", "buy_labels|arguments|properties|attempt", GONE, "attempt is gone"),
        ("mcp_tools", "buy_labels|answer|properties|follows", GONE, "follows is gone"),
        ("settings", "properties|PROCUREGRAPH_LEASE_SECONDS", GONE, "LEASE_SECONDS is gone"),
        ("settings", "properties|PROCUREGRAPH_X402_RPC_URL", {}, "no longer a field"),
        ("toml_files", "Policy|properties|caps", GONE, "caps is gone"),
        ("migrations", "0016_saga.sql", "0" * 64, "is changed"),
        ("migrations", "0006_early.sql", "0" * 64, "sorts before"),
        ("python_api", "procuregraph:Mission.spent|type", "float", "had the type 'Decimal'"),
        ("python_api", "procuregraph:Client.run|keywords", ["sponsor"], "run took"),
        ("python_api", "procuregraph:Client.extend|parameters", ["self", "seconds"], "took"),
        ("python_api", f"{RAIL}.observe|keywords", ["final=False"], "observe took"),
        ("python_api", f"{RAIL}|abstract", ["quote"], "newly requires"),
        ("python_api", "procuregraph_saga.transport:Transport.http", GONE, "http is gone"),
    ],
)
def test_a_break_is_named(kind, place, value, complaint):
    assert complaint in "\n".join(breaks_after(kind, place, value))


@pytest.mark.parametrize(
    ("kind", "place", "value"),
    [
        ("http_api", f"{MISSION}|orders", {"type": "array"}),
        ("http_api", f"{REQUEST}|properties|tags|maxItems", 50),
        ("migrations", "9999_later.sql", "0" * 64),
        ("python_api", "procuregraph:Client.run|keywords", ["sponsor=False", "wait=False"]),
    ],
)
def test_an_addition_is_no_break(kind, place, value):
    assert breaks_after(kind, place, value) == []


def test_a_name_whose_module_has_moved_is_not_described():
    assert python_names.describe(["procuregraph_saga.moved:Rail", "procuregraph:Moved"]) == {}


def test_a_node_that_is_gone_or_needs_another_field_is_named():
    readers = {"reconcile": create_model("Exit", order=(int, ...))}
    found = "\n".join(messages.breaks(released("messages"), readers))
    assert "check_tranche is gone" in found and "reconcile cannot read" in found


def test_a_file_with_an_unknown_setting_does_not_load():
    with pytest.raises(ValueError, match="per_decade"):
        toml_files.load('[caps]\nper_decade = "1"')


def test_a_document_may_gain_fields_and_nothing_else():
    old = {"spent": "1.00", "items": 90, "payments": [{"rail": "card"}]}
    assert list(losses(old, old | {"orders": []})) == []
    for change in ({"spent": "2.00"}, {"items": 60}, {"payments": []}, {"payments": [{}]}):
        assert len(list(losses(old, old | change))) == 1
    assert shape(old) - shape(old | {"spent": 1.0}) == {"/spent: str"}


def test_a_script_that_imports_another_tree_says_so(release, tmp_path, capfd):
    (tmp_path / "procuregraph_stray.py").touch()
    (release / "stray.py").write_text(
        f"import sys; sys.path.append({str(tmp_path)!r}); import procuregraph_stray\n"
        "from tests.release import archive; archive.assert_imports_are_from_this_tree()"
    )
    assert start(release, "stray").wait() == 1
    assert "procuregraph_stray.py" in capfd.readouterr().err
