import os

import pytest

from procuregraph_cli.local.home import Home
from procuregraph_cli.local.roster import Roster


@pytest.fixture(autouse=True)
def root(tmp_path, monkeypatch):
    """A PROCUREGRAPH_HOME that is private, and has a space, a quote and an accent in its path."""
    programs = {"PROCUREGRAPH_ANVIL", "PROCUREGRAPH_POSTGRES", "PROCUREGRAPH_NATS_SERVER"}
    for name in set(os.environ) - programs:
        if name.startswith("PROCUREGRAPH_"):
            monkeypatch.delenv(name)
    root = tmp_path / "Zoë's files" / "procuregraph"
    monkeypatch.setenv("PROCUREGRAPH_HOME", str(root))
    yield root
    for sandbox in (False, True):
        roster = Roster.of(Home(root, sandbox))
        roster.end("supervisor")
        Roster.of(Home(root, sandbox)).end_all()
