"""`python -m tests.release.snapshot [COMMIT]` rewrites the snapshots from that commit's source."""

import json
import sys
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory

from tests.release.archive import COMMIT, HERE, assert_imports_are_from_this_tree, extract, start

FOLDER = HERE / "snapshots"
LINE_CHARS_MAX = 400
KINDS = (
    *("commands", "http_api", "mcp_tools", "messages", "migrations"),
    *("python_api", "receipts", "settings", "toml_files"),
)


def released(kind):
    return json.loads((FOLDER / f"{kind}.json").read_text())


def _compact(value, indent=""):
    """JSON, in which only long objects take several lines."""
    line = json.dumps(value, separators=(",", ":"))
    if len(line) <= LINE_CHARS_MAX or not isinstance(value, dict):
        return line
    fields = (f"{indent} {json.dumps(key)}:{_compact(value[key], indent + ' ')}" for key in value)
    return "{\n" + ",\n".join(fields) + f"\n{indent}}}"


def _write_into(folder):
    for kind in KINDS:
        described = import_module(f"tests.release.surface.{kind}").describe()
        Path(folder, f"{kind}.json").write_text(_compact(described) + "\n")
    assert_imports_are_from_this_tree()


def _rewrite(commit=COMMIT):
    with TemporaryDirectory() as folder:
        extract(tree := Path(folder).resolve() / "tree", commit)
        sys.exit(start(tree, "tests.release.snapshot", "--into", FOLDER).wait())


if __name__ == "__main__":
    if sys.argv[1:2] == ["--into"]:
        _write_into(sys.argv[2])
    else:
        _rewrite(*sys.argv[1:])
