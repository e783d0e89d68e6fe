from collections import defaultdict

import pytest

from tests.support.model_server import model_server


@pytest.fixture
async def model(monkeypatch):
    """The scripted model server, named in the environment. List it before `product`."""
    monkeypatch.setattr("procuregraph_prompts.endpoint._ADJUSTMENTS", defaultdict(set))
    async with model_server() as server:
        for name, value in server.settings.items():
            monkeypatch.setenv(name, value)
        yield server
