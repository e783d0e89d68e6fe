"""`procuregraph secrets`."""

import json
import stat

import pytest

from procuregraph_cli.setting_readers import WITH_ROLES
from procuregraph_shared.graph import GRAPH
from tests.deploy import manifests

ADMIN_URL = "PROCUREGRAPH_ADMIN_DATABASE_URL"
OWN = {
    "PROCUREGRAPH_X402_WALLET_KEY": ("the-wallet", {"saga"}),
    "PROCUREGRAPH_CARD_API_KEY": ("the-issuer", {"saga"}),
    "ACME_API_KEY": ("the-provider", {"saga"}),
    "PROCUREGRAPH_APPROVAL_WEBHOOK_SECRET": ("the-approvers", {"policy"}),
    "PROCUREGRAPH_GATEWAY_LITHIC_WEBHOOK_SECRET": ("the-webhooks", {"gateway"}),
    "PROCUREGRAPH_MODEL_KEY": ("the-model", WITH_ROLES),
}


def by_container(secrets, platform):
    if platform == "compose":
        files = {file.stem: file.read_text() for file in secrets.path.glob("*.env")}
        return files | {"nats": (secrets.path / "nats-users.conf").read_text()}
    items = manifests.generated(secrets.path)
    names = [(item["kind"], item["metadata"]["name"]) for item in items]
    people = {file.stem: file.read_text() for file in secrets.path.glob("*.env")}
    return people | {
        name: json.dumps(manifests.contents(items, kind, name)) for kind, name in names
    }


@pytest.mark.parametrize("platform", ["compose", "kubernetes"])
def test_each_secret_goes_only_to_those_who_need_it(secrets, platform):
    own = {name: value for name, (value, _) in OWN.items()}
    said = (
        secrets.generate("compose", **own)
        if platform == "compose"
        else secrets.for_production(**own)
    )
    given, made = by_container(secrets, platform), secrets.entries()
    expected = dict(OWN.values()) | {
        made["owner-key"]: {"gateway", "owner"},
        made["receipt-key"]: {"gateway"},
        **{made[f"role/{service}"]: {service, "migrate"} for service in GRAPH.services},
        **{made[f"user/{u}"]: {u, "nats"} for u in (*GRAPH.services, "operator", "events")},
    }
    if platform == "compose":
        expected[made["superuser"]] = {"postgres", "migrate"}
    else:
        expected["only-for-tests"] = {"migrate"}
        expected[json.loads(made["authority"])["key"].splitlines()[2]] = set()

    assert {s: {name for name in given if s in given[name]} for s in expected} == expected
    assert [secret for secret in expected if secret in said] == []


def test_the_folder_is_private_and_a_second_run_changes_nothing(secrets):
    secrets.generate("kubernetes", "--sandbox")
    first = {file: file.read_bytes() for file in secrets.path.iterdir()}
    secrets.generate("kubernetes", "--sandbox")

    assert {file: file.read_bytes() for file in secrets.path.iterdir()} == first
    assert {stat.S_IMODE(file.stat().st_mode) for file in first} == {0o600}
    assert stat.S_IMODE(secrets.path.stat().st_mode) == 0o700


@pytest.mark.parametrize(
    ("what", "replaced"),
    [
        ("saga", {"role/saga", "user/saga"}),
        ("events", {"user/events"}),
        ("receipt-key", {"receipt-key"}),
        ("certificates", {"certificate/nats", "certificate/postgres"}),
        ("authority", {"authority", "certificate/nats", "certificate/postgres"}),
    ],
)
def test_rotation_replaces_what_it_names_everywhere_and_nothing_else(secrets, what, replaced):
    secrets.generate("kubernetes", "--sandbox")
    before = secrets.entries()
    secrets.generate("kubernetes", "--sandbox", "--rotate", what)
    after, given = secrets.entries(), "".join(by_container(secrets, "kubernetes").values())

    assert {name for name in before if before[name] != after[name]} == replaced
    for name in replaced:
        certified = before[name].startswith("{")
        old = (
            json.loads(before[name])["certificate"].splitlines()[-3] if certified else before[name]
        )
        assert old not in given


@pytest.mark.parametrize(
    ("arguments", "name", "value", "problem"),
    [
        (["compose"], "PROCUREGRAPH_WALLET_KEY", "hunter2", "is not a setting"),
        (["compose"], "PROCUREGRAPH_NATS_URL", "hunter2", "makes itself"),
        (["compose"], "PROCUREGRAPH_GATEWAY_PORT", 80, "makes itself"),
        (["compose"], "ACME_API_KEY", ["hunter2"], "must be a string"),
        (["compose"], "ACME-KEY", "hunter2", "is not the name"),
        (["compose"], ADMIN_URL, "postgresql://a:hunter2@db/p", "runs its own PostgreSQL"),
        (["compose", "--sandbox"], "PROCUREGRAPH_X402_WALLET_KEY", "hunter2", "is for real money"),
        (["kubernetes"], ADMIN_URL, "postgresql://a:hunter2@db", "must look like"),
        (["kubernetes"], ADMIN_URL, "postgresql://a@db/p?password=hunter2", "must look like"),
    ],
)
def test_a_wrong_setting_is_named_and_never_quoted(secrets, arguments, name, value, problem):
    said = secrets.generate(*arguments, status=2, **{name: value})
    assert name in said and problem in said and "hunter2" not in said
    assert not (secrets.path / "keyring.json").exists()


def test_production_asks_for_its_database_and_then_for_its_authority(secrets):
    assert f"Set {ADMIN_URL} in" in secrets.generate("kubernetes", status=2)
    said = secrets.generate("kubernetes", status=2, **{ADMIN_URL: "postgresql://a:b@db/p"})
    assert "database-ca.pem must hold" in said
    (secrets.path / "database-ca.pem").write_text(
        "".join(vars(secrets.database_authority).values())
    )
    assert "holds a private key" in secrets.generate("kubernetes", status=2)


def test_play_money_and_real_money_never_share_a_folder(secrets):
    secrets.generate("compose", "--sandbox")
    assert "made by `procuregraph secrets compose --sandbox`" in secrets.generate(
        "compose", status=2
    )


@pytest.mark.parametrize("lost", ["keyring.json", "settings.toml"])
def test_what_is_lost_is_not_silently_replaced(secrets, lost):
    secrets.generate("compose", ACME_API_KEY="kept")
    before = (secrets.path / "saga.env").read_text()
    (secrets.path / lost).unlink()

    assert "Restore" in secrets.generate("compose", status=2)
    assert (secrets.path / "saga.env").read_text() == before
