import socket
import subprocess

import pytest


@pytest.fixture
def offline(monkeypatch, tmp_path):
    """Fails the test if it opens a connection or starts a program."""

    def refuse(*arguments, **options):
        pytest.fail(f"reading records reached outside: {arguments}")

    monkeypatch.setattr(socket.socket, "connect", refuse)
    monkeypatch.setattr(subprocess.Popen, "__init__", refuse)
    monkeypatch.setenv("PROCUREGRAPH_HOME", str(tmp_path / "home"))
    monkeypatch.delenv("PROCUREGRAPH_URL", raising=False)
