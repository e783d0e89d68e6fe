import os
from typing import Annotated, Self, get_args
from urllib.parse import urlsplit

from pydantic import BeforeValidator, Field, SecretStr, model_validator
from pydantic_settings import NoDecode, SettingsConfigDict

from procuregraph_shared.contracts.prompts import RoleName
from procuregraph_shared.runtime.settings import Settings

PREFIX = "PROCUREGRAPH_MODEL_"
NO_MODEL = f"No model is configured. Set {PREFIX}URL and {PREFIX}NAME."


def _listed(value: object) -> object:
    return value.replace(",", " ").split() if isinstance(value, str) else value


class ModelSettings(Settings):
    model_config = SettingsConfigDict(env_prefix=PREFIX)

    url: str | None = None
    """An OpenAI-compatible base address. There is no default: without it, no role runs."""
    name: str = ""
    key: SecretStr | None = None
    seconds: float = Field(30, gt=0, le=100)
    """For one call, with all its attempts. A preview waits for it, so it is kept short."""
    roles: Annotated[tuple[RoleName, ...], NoDecode, BeforeValidator(_listed)] = get_args(RoleName)

    @model_validator(mode="after")
    def _is_whole(self) -> Self:
        if bool(self.url) != bool(self.name):
            raise ValueError(f"set both {PREFIX}URL and {PREFIX}NAME, or neither")
        parts = urlsplit(self.url or "")
        if self.url and (parts.scheme not in ("http", "https") or not parts.hostname):
            raise ValueError(f"{PREFIX}URL must look like http://127.0.0.1:8080/v1")
        if parts.username is not None:
            raise ValueError(f"{PREFIX}URL holds a credential; put the key in {PREFIX}KEY")
        return self


def is_on(role: RoleName) -> bool:
    """Steps ask this on every mission, so with no model it costs one look at the environment."""
    return bool(os.environ.get(f"{PREFIX}URL")) and role in ModelSettings().roles
