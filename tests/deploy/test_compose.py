"""Compose itself reads the file, and the secrets that were generated for it."""

import pytest

from procuregraph_shared.graph import GRAPH
from tests.deploy.manifests import compose_services

pytestmark = pytest.mark.deploy


def test_the_file_is_valid_before_any_secret_exists_and_the_market_needs_its_profile(secrets):
    plain = compose_services(secrets.path)["services"]
    sandbox = compose_services(secrets.path, "--profile=sandbox")["services"]

    assert set(plain) == {*GRAPH.services, "migrate", "postgres", "nats", "jaeger"}
    assert set(sandbox) - set(plain) == {"market"}
    published = [port for service in sandbox.values() for port in service.get("ports", [])]
    assert {port["host_ip"] for port in published} == {"127.0.0.1"}


def test_an_awkward_secret_reaches_the_saga_unchanged_and_no_other_container(secrets):
    key = "a $HOME ${PATH} \"quoted\" 'twice' back\\slash \\n # é\nsecond line\\"
    secrets.generate("compose", ACME_API_KEY=key)
    services = compose_services(secrets.path)["services"]

    given = {
        name: each.get("environment", {}).get("ACME_API_KEY") for name, each in services.items()
    }
    assert given == dict.fromkeys(services) | {"saga": key}
