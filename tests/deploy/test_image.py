"""No container engine is needed: the Dockerfile's build commands run in a temporary folder."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from procuregraph_shared.graph import GRAPH
from tests.deploy.manifests import ENTRYPOINTS, ROOT


def stages():
    parts = re.split(r"^FROM \S+ AS (\S+)$", (ROOT / "Dockerfile").read_text(), flags=re.M)
    return dict(zip(parts[1::2], parts[2::2], strict=True))


def instructions(stage, word):
    return re.findall(rf"^{word} (.+)$", stages()[stage], flags=re.M)


@pytest.mark.parametrize(
    ("stage", "image"), [("procuregraph", "procuregraph"), ("market", "procuregraph-market")]
)
def test_the_entrypoint_is_the_one_rehearsed_and_does_not_run_as_root(stage, image):
    assert json.loads(instructions(stage, "ENTRYPOINT")[-1]) == ENTRYPOINTS[image]
    assert instructions(stage, "USER")[-1] == "10001:10001"


@pytest.mark.deploy
@pytest.mark.timeout(1200)
def test_the_build_installs_every_service_from_the_lock_and_no_tool_of_development(tmp_path):
    context, installed = tmp_path / "src", tmp_path / "opt/procuregraph"
    context.mkdir()
    for name in re.findall(r"^!(.+)$", (ROOT / ".dockerignore").read_text(), flags=re.M):
        (shutil.copytree if (ROOT / name).is_dir() else shutil.copy)(ROOT / name, context / name)
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    environment["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"

    def build(stage):
        for command in instructions(stage, "RUN"):
            command = re.sub(r" (/opt|/wheels|/anvil)", rf" {tmp_path}\1", command)
            subprocess.run(command, shell=True, check=True, cwd=context, env=environment)

    def can_import(*modules):
        command = [installed / "bin/python", "-I", "-c", f"import {', '.join(modules)}"]
        return subprocess.run(command, capture_output=True).returncode == 0

    build("build")
    services = [f"procuregraph_{service}.service" for service in GRAPH.services]
    commands = [f"procuregraph_cli.commands.{name}" for name in ("serve", "migrate", "secrets")]
    assert can_import(*services, *commands, "procuregraph_saga.rails.x402")
    assert [name for name in ("pytest", "sklearn", "pip", "vyper") if can_import(name)] == []
    print(subprocess.check_output(["du", "-sm", installed], text=True))

    build("build-market")
    build("anvil")
    assert can_import("procuregraph_sandbox.market", "sklearn")
    assert b"anvil" in subprocess.check_output([tmp_path / "anvil/anvil", "--version"])
