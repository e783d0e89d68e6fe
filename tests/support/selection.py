"""A pytest plugin that marks the tests that need a server, and orders tests for xdist."""

import pytest

SERVER_FIXTURES = {"postgres", "nats", "shared_market", "rehearsal", "upgraded"}
"""The fixtures for databases, deployments and the browser all build on these."""
SERVER_STARTERS = {
    "postgres_server",
    "nats_server",
    "running_market",
    "LocalServer",
    "stack",
    "tls_postgres",
}
"""A module that imports one of these starts servers of its own."""


def needs_a_server(item):
    return SERVER_FIXTURES & {*item.fixturenames} or SERVER_STARTERS & vars(item.module).keys()


def group_of(item):
    """Tests that share a costly fixture go to one worker, or every worker would build it."""
    if "upgraded" in item.fixturenames:
        return "upgraded"
    definitions = item._fixtureinfo.name2fixturedefs.values()
    if any(overrides[-1].scope == "module" for overrides in definitions):
        return item.module.__name__
    return None


@pytest.hookimpl(tryfirst=True)  # Before `-m` and xdist read the marks.
def pytest_collection_modifyitems(items):
    for item in items:
        if needs_a_server(item):
            item.add_marker("server")
        if group := group_of(item):
            item.add_marker(pytest.mark.xdist_group(group))
    # The quick tests go last, where they fill the gaps as the workers finish.
    items.sort(key=lambda item: not item.get_closest_marker("server"))
