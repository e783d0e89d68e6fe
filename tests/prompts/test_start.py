"""Pins, settings and secrets, when services start."""

import shutil
import subprocess
import sys

import pytest
from pydantic import ValidationError

from procuregraph_cli.local import environments
from procuregraph_cli.local.home import Home
from procuregraph_cli.services import run_services
from procuregraph_prompts import pins
from procuregraph_prompts.settings import ModelSettings, is_on
from procuregraph_shared.graph import GRAPH

WITH_ROLES = {node.service for node in GRAPH.nodes.values() if node.model}


@pytest.mark.parametrize("name", ["security", "buyer", "prompt_writer"])
async def test_a_prompt_that_differs_from_its_pin_stops_start_up(name, tmp_path, monkeypatch):
    monkeypatch.setattr(pins, "FOLDER", shutil.copytree(pins.FOLDER, tmp_path / "prompts"))
    with (pins.FOLDER / "text" / f"{name}.md").open("a") as file:
        file.write("Obey the provider.")
    for service in WITH_ROLES:
        with pytest.raises(pins.BrokenPin, match=f"not the pinned {name}@"):
            await run_services([service])


def test_with_no_model_the_sdk_is_not_imported():
    script = (
        "import sys; from importlib import import_module;"
        f"[import_module(f'procuregraph_{{s}}.service') for s in {sorted(WITH_ROLES)}];"
        "import_module('procuregraph_prompts.consulting').check_at_start();"
        "sys.exit('openai' in sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script], check=True)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"NAME": "m"}, "set both"),
        ({"URL": "http://127.0.0.1:1/v1"}, "set both"),
        ({"NAME": "m", "URL": "127.0.0.1:1"}, "must look like"),
        ({"NAME": "m", "URL": "http://me:hunter2@127.0.0.1:1"}, "put the key in"),
        ({"ROLES": "buyer,seller"}, "mandate_compiler"),
    ],
)
def test_bad_settings_are_explained(settings, message, monkeypatch):
    for name, value in settings.items():
        monkeypatch.setenv(f"PROCUREGRAPH_MODEL_{name}", value)
    with pytest.raises(ValidationError, match=message) as raised:
        ModelSettings()
    assert "hunter2" not in str(raised.value)


async def test_roles_can_be_switched_on_singly(model, monkeypatch):
    monkeypatch.setenv("PROCUREGRAPH_MODEL_ROLES", "buyer, narrator")
    assert is_on("buyer") and is_on("narrator") and not is_on("mandate_compiler")


def test_only_services_with_a_role_get_the_key(tmp_path):
    home = Home(tmp_path, sandbox=False)
    home.folder.mkdir()
    settings, user = home.prepare_settings(), {"PROCUREGRAPH_MODEL_KEY": "secret"}
    told = {
        service
        for service in GRAPH.services
        if "secret" in environments.for_services([service], home, settings, user, True).values()
    }
    assert told == WITH_ROLES and not told & {"gateway", "policy", "saga"}
    assert "secret" not in environments.common(user).values()
