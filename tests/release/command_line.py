"""The `procuregraph` command, reached without naming the module that holds it."""

import json
import subprocess
import sys
import time
import tomllib
from contextlib import contextmanager
from pkgutil import resolve_name

from click.testing import CliRunner

from tests.release.archive import ROOT, environment

_PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
_ENTRY_POINT = _PROJECT["scripts"]["procuregraph"]
COMMAND = [sys.executable, "-c", f"import pkgutil; pkgutil.resolve_name({_ENTRY_POINT!r})()"]


def main():
    return resolve_name(_ENTRY_POINT)


def run_json(*arguments, **settings):
    """The exit status and the document. It runs in this process, which saves the imports."""
    words = [*map(str, arguments), "--json"]
    result = CliRunner().invoke(main(), words, env=settings, catch_exceptions=False)
    assert result.stdout, f"{words} printed no document: {result.stderr}"
    return result.exit_code, json.loads(result.stdout)


@contextmanager
def running(*arguments, settings, **options):
    with subprocess.Popen(
        [*COMMAND, *arguments], env=environment(**settings), **options
    ) as process:
        try:
            yield process
        finally:
            process.terminate()


def until(probe, describe, seconds=120):
    """The first truthy value of `probe()`. The limit only catches hangs."""
    give_up_at = time.monotonic() + seconds
    while not (value := probe()):
        assert time.monotonic() < give_up_at, describe()
        time.sleep(0.1)
    return value
