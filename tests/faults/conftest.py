import pytest

from tests.support.processes import all_but, open_processes, start_fork_server

pytest.register_assert_rewrite("tests.faults.purchases")


@pytest.fixture(scope="session")
def fork_server():
    start_fork_server()


@pytest.fixture
def processes(fork_server, unstarted, tmp_path):
    with open_processes(unstarted.settings, tmp_path) as processes:
        yield processes


@pytest.fixture
async def sagaless(unstarted):
    """Every service but the saga, which the test runs in processes."""
    async with unstarted.in_process(all_but("saga")):
        await unstarted.ready()
        yield unstarted


@pytest.fixture
def quick_relay(monkeypatch):
    """Services in the test's own process notice a lifted flag sooner, which saves only waiting."""
    monkeypatch.setattr("procuregraph_shared.runtime.relay.SWEEP_SECONDS", 0.2)
