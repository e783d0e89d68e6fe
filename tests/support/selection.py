"""A pytest plugin that marks the tests that need a server, and orders tests for xdist."""

import pytest

SERVER_FIXTURES = {"postgres", "nats", "shared_market", "rehearsal"}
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


def shares_a_module_fixture(item):
    definitions = item._fixtureinfo.name2fixturedefs.values()
    return any(overrides[-1].scope == "module" for overrides in definitions)


@pytest.hookimpl(tryfirst=True)  # Before `-m` and xdist read the marks.
def pytest_collection_modifyitems(items):
    for item in items:
        if needs_a_server(item):
            item.add_marker("server")
        if shares_a_module_fixture(item):  # Or every worker would build it.
            item.add_marker(pytest.mark.xdist_group(item.path.stem))
    # The quick tests go last, where they fill the gaps as the workers finish.
    items.sort(key=lambda item: not item.get_closest_marker("server"))
