"""Writes a deployment's folder of secrets, in the forms that Compose and Kubernetes read."""

import json
from base64 import b64encode
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any

from procuregraph_cli.commands import BadInput
from procuregraph_cli.deployment import shares
from procuregraph_cli.deployment.certificates import Certified
from procuregraph_cli.deployment.keyring import Keyring
from procuregraph_cli.deployment.supplied import (
    DATABASE_CA_FILE,
    SETTINGS_FILE,
    TEMPLATE,
    Supplied,
    read_supplied,
)
from procuregraph_cli.deployment.target import Target
from procuregraph_cli.local.files import write_private

KEYRING_FILE = "keyring.json"
KUBERNETES_FILE = "kubernetes.json"
NATS_USERS_FILE = "nats-users.conf"
NATS_CA_FILE = "nats-ca.pem"
_ESCAPES = str.maketrans({"\\": r"\\", '"': r"\"", "$": r"\$", "\n": r"\n", "\r": r"\r"})


def write_folder(folder: Path, target: Target, rotations: Collection[str] = ()) -> Keyring:
    keyring = Keyring(folder / KEYRING_FILE, target)
    if not keyring.path.exists():
        if rotations:
            raise BadInput(f"There is nothing to rotate: {keyring.path} does not exist.")
        _begin(folder)
    if not (folder / SETTINGS_FILE).exists():
        raise BadInput(f"{folder / SETTINGS_FILE} is missing. Restore it, or create it empty.")
    supplied = read_supplied(folder, target)
    keyring.forget(rotations)

    files = _kubernetes(keyring, supplied) if target.kubernetes else _compose(keyring, supplied)
    files |= _env_files(shares.for_people(keyring, supplied))
    keyring.save()  # First, so that no file ever holds a secret that the keyring lacks.
    for name, text in files.items():
        write_private(folder / name, text)
    if not target.kubernetes:
        # Compose mounts it as it is, for another user id. The folder keeps it private here.
        (folder / NATS_USERS_FILE).chmod(0o644)
    return keyring


def _begin(folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    if others := {f.name for f in folder.iterdir()} - {
        SETTINGS_FILE,
        DATABASE_CA_FILE,
        ".gitignore",
    }:
        raise BadInput(
            f"{folder} holds {min(others)} but no {KEYRING_FILE}. Restore that file, or name an "
            "empty folder with --dir."
        )
    folder.chmod(0o700)
    write_private(folder / ".gitignore", "*\n")
    if not (folder / SETTINGS_FILE).exists():
        write_private(folder / SETTINGS_FILE, TEMPLATE)


def _env_files(environments: Mapping[str, Mapping[str, str]]) -> dict[str, str]:
    return {
        f"{owner}.env": "".join(f'{n}="{v.translate(_ESCAPES)}"\n' for n, v in settings.items())
        for owner, settings in environments.items()
    }


def _compose(keyring: Keyring, supplied: Supplied) -> dict[str, str]:
    users = {NATS_USERS_FILE: shares.nats_users_file(keyring)}
    return users | _env_files(shares.environments(keyring, supplied))


def _kubernetes(keyring: Keyring, supplied: Supplied) -> dict[str, str]:
    authority = keyring.authority.certificate
    secrets = shares.environments(keyring, supplied)
    secrets["nats"] = _tls(keyring.nats_certificate) | {
        "ca.crt": authority,
        NATS_USERS_FILE: shares.nats_users_file(keyring),
    }
    if keyring.target.runs_postgres:
        secrets["postgres-tls"] = _tls(keyring.postgres_certificate)

    def resource(kind: str, name: str, data: Mapping[str, str]) -> dict[str, Any]:
        metadata = {"name": name, "namespace": keyring.target.namespace}
        return {"apiVersion": "v1", "kind": kind, "metadata": metadata, "data": data}

    trusted = {NATS_CA_FILE: authority, DATABASE_CA_FILE: supplied.database_ca or authority}
    items = [resource("ConfigMap", "trust", trusted)] + [
        resource("Secret", name, {k: b64encode(v.encode()).decode() for k, v in data.items()})
        for name, data in secrets.items()
    ]
    listing = json.dumps({"apiVersion": "v1", "kind": "List", "items": items}, indent=2)
    return {KUBERNETES_FILE: listing, NATS_CA_FILE: authority}


def _tls(certified: Certified) -> dict[str, str]:
    return {"tls.crt": certified.certificate, "tls.key": certified.key}
