from pydantic import Field, SecretStr
from pydantic_settings import SettingsConfigDict

from procuregraph_shared.runtime.settings import Settings


class GatewaySettings(Settings):
    model_config = SettingsConfigDict(env_prefix="PROCUREGRAPH_GATEWAY_")

    host: str = "127.0.0.1"
    port: int = 8400
    owner_key: SecretStr | None = Field(None, min_length=32)
    """The first admin's key, created at start-up unless it exists already."""
    agent_key: SecretStr | None = Field(None, min_length=32)
    """Likewise, a key for the agent named `local`."""
    receipt_key: SecretStr | None = None
    """The Ed25519 seed that signs receipts, as 64 hexadecimal digits."""
    requests_per_minute: int = Field(18_000, ge=1)
    """What each key may ask of each replica."""
    missions_in_progress: int = Field(1000, ge=1)
    """Past this many, over all replicas, none is started. Those that wait do not count."""
    files_at_once: int = Field(2, ge=1)
    """How many files a replica reads or fills in at once. Each takes memory and a thread."""
    requests_waiting: int = Field(64, ge=0)
    """How many requests of each costly kind may wait for their turn at a replica."""
    banner: str = ""
    """Shown above every page of the console, to tell deployments apart."""
    explorers: dict[str, str] = {
        "eip155:8453": "https://basescan.org/tx/",
        "eip155:84532": "https://sepolia.basescan.org/tx/",
        "eip155:10143": "https://testnet.monadexplorer.com/tx/",
    }
    """For each network, the address to which the console appends a transaction's hash."""
    rain_webhook_secret: SecretStr = SecretStr("")
    lithic_webhook_secret: SecretStr = SecretStr("")
