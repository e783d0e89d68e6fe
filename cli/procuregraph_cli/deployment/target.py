"""The four ways to deploy, and the names that their manifests fix."""

from dataclasses import dataclass

NATS_HOST = "nats"
NATS_PEERS = "nats-peers"
POSTGRES_HOST = "postgres"
MARKET_URL = "http://127.0.0.1:8402"
CHAIN_URL = "http://127.0.0.1:8545"
MARKET_NETWORK = "eip155:10143"


@dataclass(frozen=True)
class Target:
    platform: str
    sandbox: bool

    def __str__(self) -> str:
        return f"{self.platform} --sandbox" if self.sandbox else self.platform

    @property
    def kubernetes(self) -> bool:
        return self.platform == "kubernetes"

    @property
    def runs_postgres(self) -> bool:
        return self.sandbox or not self.kubernetes

    @property
    def namespace(self) -> str:
        return "procuregraph-sandbox" if self.sandbox else "procuregraph"
