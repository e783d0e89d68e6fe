"""A pytest plugin that pays once per process for what would otherwise be paid in every test."""

import gc
import os
import ssl
from functools import cache

import certifi
import pytest

from procuregraph_gateway import service


@pytest.hookimpl(wrapper=True)
def pytest_collection():
    """Modules live for good, so they are kept from the garbage collector, as `serve` does."""
    gc.disable()
    try:
        return (yield)
    finally:
        gc.freeze()
        gc.set_threshold(20_000)
        gc.enable()


@pytest.fixture(scope="session", autouse=True)
def fixed_costs():
    with pytest.MonkeyPatch.context() as patch:
        # Each market would start a spinning thread for every core.
        patch.setenv("OMP_NUM_THREADS", "1")
        patch.setenv("OPENBLAS_NUM_THREADS", "1")
        patch.setattr(service, "create_app", sharing_routes(service.create_app))
        patch.setattr(ssl, "create_default_context", sharing_trust(ssl.create_default_context))
        yield


def sharing_routes(create_app):
    """FastAPI takes 0.25 s to analyse the routes, which hold no deployment's state."""
    first = {}

    def create(gateway):
        app = create_app(gateway)
        app.router.routes = first.setdefault("routes", app.router.routes)
        return app

    return create


def sharing_trust(create_context):
    """Each HTTP client takes 45 ms to read the public authorities. A test's own are read anew."""
    public, remembered = {certifi.where(), os.environ.get("SSL_CERT_FILE")}, cache(create_context)

    def create(*arguments, **options):
        is_public = options.get("cafile") in public - {None}
        return (remembered if is_public else create_context)(*arguments, **options)

    return create
