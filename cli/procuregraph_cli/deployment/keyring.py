"""Every secret that was generated for a deployment. Each is made once, and kept until rotated."""

import json
import secrets
from collections.abc import Callable, Iterable
from dataclasses import asdict
from pathlib import Path

from procuregraph_cli.commands import BadInput
from procuregraph_cli.deployment import certificates
from procuregraph_cli.deployment.certificates import Certified
from procuregraph_cli.deployment.target import NATS_HOST, NATS_PEERS, POSTGRES_HOST, Target
from procuregraph_cli.local.files import write_json
from procuregraph_shared.graph import GRAPH
from procuregraph_shared.runtime.nats_users import users

ROTATIONS = {
    **{user: (f"role/{user}", f"user/{user}") for user in users(GRAPH)},
    "passwords": ("role/", "user/"),
    "owner-key": ("owner-key",),
    "receipt-key": ("receipt-key",),
    "certificates": ("certificate/",),
    "authority": ("authority", "certificate/"),
}
"""What `--rotate` takes, and how the names of the entries that it replaces begin."""


class Keyring:
    def __init__(self, path: Path, target: Target) -> None:
        self.path, self.target = path, target
        self._entries = self._load() if path.exists() else {}

    def _load(self) -> dict[str, str]:
        try:
            saved = json.loads(self.path.read_text())
            made_for, entries = Target(**saved["target"]), dict(saved["entries"])
        except (ValueError, TypeError, KeyError):
            raise BadInput(f"{self.path} is damaged. Restore it from your backup.") from None
        if made_for != self.target:
            raise BadInput(
                f"{self.path.parent} was made by `procuregraph secrets {made_for}`, and "
                "deployments never share secrets or books. Name another folder with --dir."
            )
        return entries

    def save(self) -> None:
        write_json(self.path, {"target": asdict(self.target), "entries": self._entries})

    def forget(self, rotations: Iterable[str]) -> None:
        for rotation in rotations:
            names = [name for name in self._entries if name.startswith(ROTATIONS[rotation])]
            for name in names:
                del self._entries[name]

    def role_password(self, service: str) -> str:
        return self._random(f"role/{service}")

    def nats_password(self, user: str) -> str:
        return self._random(f"user/{user}")

    @property
    def superuser_password(self) -> str:
        """Never rotated here: PostgreSQL's image reads it only when it creates its data."""
        return self._random("superuser")

    @property
    def owner_key(self) -> str:
        return self._kept("owner-key", lambda: "pg_" + secrets.token_urlsafe(32))

    @property
    def receipt_key(self) -> str:
        return self._random("receipt-key")

    @property
    def play_wallet_key(self) -> str:
        return "0x" + self._random("market/wallet")

    @property
    def play_card_key(self) -> str:
        return self._random("market/card")

    @property
    def authority(self) -> Certified:
        return self._certified("authority", certificates.new_authority)

    @property
    def nats_certificate(self) -> Certified:
        """The servers of the cluster also show it to each other."""
        service = f"{NATS_HOST}.{self.target.namespace}"
        hosts = [NATS_HOST, service, f"{service}.svc", f"*.{NATS_PEERS}"]
        return self._certified(
            "certificate/nats", lambda: certificates.issue(self.authority, hosts, also_client=True)
        )

    @property
    def postgres_certificate(self) -> Certified:
        return self._certified(
            "certificate/postgres", lambda: certificates.issue(self.authority, [POSTGRES_HOST])
        )

    def _random(self, name: str) -> str:
        return self._kept(name, lambda: secrets.token_hex(32))

    def _certified(self, name: str, make: Callable[[], Certified]) -> Certified:
        return Certified(**json.loads(self._kept(name, lambda: json.dumps(asdict(make())))))

    def _kept(self, name: str, make: Callable[[], str]) -> str:
        if name not in self._entries:
            self._entries[name] = make()
        return self._entries[name]
