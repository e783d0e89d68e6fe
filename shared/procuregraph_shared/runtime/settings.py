"""Settings come from environment variables that start with PROCUREGRAPH_."""

from pydantic_settings import BaseSettings, SettingsConfigDict


class Settings(BaseSettings):
    model_config = SettingsConfigDict(
        env_prefix="PROCUREGRAPH_", env_ignore_empty=True, hide_input_in_errors=True
    )
