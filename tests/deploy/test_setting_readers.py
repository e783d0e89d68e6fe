"""The table of readers is held against the settings that the code really declares."""

from importlib import import_module

import pytest
from pydantic_settings import BaseSettings

from procuregraph_cli.setting_readers import SERVICES, WITH_ROLES, readers
from procuregraph_shared.graph import GRAPH

GIVEN_BY_THE_DEPLOYMENT = {
    "PROCUREGRAPH_NATS_URL",
    "PROCUREGRAPH_NATS_CA_FILE",
    "PROCUREGRAPH_NATS_REPLICAS",
    "PROCUREGRAPH_HEALTH_HOST",
    "PROCUREGRAPH_HEALTH_PORT",
}
NEEDED_BY = {
    **{f"procuregraph_{service}": {service} for service in SERVICES},
    "procuregraph_prompts": WITH_ROLES,
    "procuregraph_shared": set(SERVICES),
    "procuregraph_cli": set(SERVICES),
}


def declared(model=BaseSettings):
    for subclass in model.__subclasses__():
        yield from declared(subclass)
        if needed_by := NEEDED_BY.get(subclass.__module__.partition(".")[0]):
            for name, field in subclass.model_fields.items():
                name = subclass.model_config["env_prefix"] + name.upper()
                yield name, needed_by, "SecretStr" in str(field.annotation)


def test_every_setting_reaches_the_services_that_read_it_and_a_secret_no_other():
    import_module("procuregraph_cli.commands.serve")
    for service in SERVICES:
        import_module(f"procuregraph_{service}.service")
    settings = [each for each in declared() if each[0] not in GIVEN_BY_THE_DEPLOYMENT]

    assert ("PROCUREGRAPH_X402_WALLET_KEY", {"saga"}, True) in settings
    assert [name for name, needed_by, _ in settings if not needed_by <= readers(name)] == []
    assert [name for name, only, secret in settings if secret and readers(name) != only] == []


def test_the_services_are_the_graphs():
    assert sorted(SERVICES) == GRAPH.services
    assert {node.service for node in GRAPH.nodes.values() if node.model} == WITH_ROLES


@pytest.mark.parametrize("name", ["PROCUREGRAPH_SAGA_DATABASE_URL", "PROCUREGRAPH_X", "PGSSLMODE"])
def test_what_is_unknown_or_would_redirect_a_service_reaches_nobody(name):
    assert readers(name) == set()
