"""The demo, installed outside the checkout. It needs a package index."""

import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.commands import User

CHECKOUT = Path(__file__).parents[2]
UV = (sys.executable, "-m", "uv", "--quiet")


@pytest.mark.long
@pytest.mark.timeout(900)
@pytest.mark.parametrize("source", ["wheel", "git"])
def test_the_demo_works_once_installed(source, tmp_path):
    user = User(tmp_path, tmp_path / "home")
    user.fix_the_first_split()

    def run(*command):
        done = subprocess.run(command, cwd=tmp_path, env=user.environment, capture_output=True)
        assert done.returncode == 0, (done.stdout + done.stderr).decode()
        return done.stdout.decode()

    location = f"git+{CHECKOUT.as_uri()}"
    if source == "wheel":
        run(*UV, "build", "--wheel", "--out-dir", tmp_path, CHECKOUT)
        location = next(tmp_path.glob("*.whl")).as_uri()
    run(*UV, "venv", "--python", sys.executable, "venv")
    run(*UV, "pip", "install", "--python", "venv/bin/python", f"procuregraph[sandbox] @ {location}")

    assert "exactly the x402 spending" in run("venv/bin/procuregraph", "demo")
