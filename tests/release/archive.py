"""The release's source, taken from git, and the environments in which either version runs."""

import os
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

COMMIT = "3901686"
HERE = Path(__file__).parent
ROOT = HERE.parents[1]
"""The checkout or, in a script that runs under the release, the release."""

_OF_THE_MACHINE = ("ANVIL", "POSTGRES", "NATS_SERVER", "TEST_SERVERS")


def environment(**settings):
    """It names no server, wallet or proxy of whoever runs the tests."""
    return {
        name: value
        for name, value in os.environ.items()
        if name.removeprefix("PROCUREGRAPH_") in _OF_THE_MACHINE
        or not name.startswith(("PROCUREGRAPH_", "OTEL_", "PYTHONPATH"))
    } | {"no_proxy": "*", **settings}


def extract(tree, commit=COMMIT):
    """This folder is copied in, so that its scripts import that commit's tests/support."""
    tree.mkdir()
    archive = subprocess.run(["git", "archive", commit], cwd=ROOT, capture_output=True)
    assert archive.returncode == 0, f"A clone with {commit} is needed: {archive.stderr.decode()}"
    subprocess.run(["tar", "-x", "-C", tree], input=archive.stdout, check=True)
    shutil.copytree(HERE, tree / "tests" / "release", dirs_exist_ok=True)


def packages(tree):
    built = tomllib.loads((tree / "pyproject.toml").read_text())["tool"]["hatch"]["build"]
    return [tree / folder for folder in built["targets"]["wheel"]["packages"]]


def start(tree, module, *arguments, settings=None, **options):
    """Run `python -m module` on the packages of `tree`, which may be the checkout."""
    folders = dict.fromkeys(str(package.parent) for package in packages(tree))
    command = [sys.executable, "-m", module, *map(str, arguments)]
    env = environment(PYTHONPATH=os.pathsep.join(folders), **settings or {})
    return subprocess.Popen(command, cwd=tree, env=env, text=True, **options)


def assert_imports_are_from_this_tree():
    """The checkout is installed, so a script meant for the release could fall back on it."""
    ours = [module for name, module in sys.modules.items() if name.startswith("procuregraph")]
    strays = [each.__file__ for each in ours if not Path(each.__file__).is_relative_to(ROOT)]
    assert ours and not strays, f"not from {ROOT}: {strays}"
