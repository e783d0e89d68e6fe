"""One request to a model, and what came back."""

from dataclasses import dataclass
from typing import Any, Literal, Protocol

from procuregraph_shared.contracts.base import Contract


@dataclass(frozen=True)
class Request:
    role: str
    system: str
    user: str
    schema: dict[str, Any]
    tokens_max: int


class Reply(Contract):
    content: str = ""
    failure: str | None = None
    retry_after_seconds: int | None = None
    input_tokens: int = 0
    output_tokens: int = 0
    """Zero where the server reported none."""


class Model(Protocol):
    @property
    def name(self) -> str: ...

    @property
    def source(self) -> Literal["live", "recorded"]: ...

    async def complete(self, request: Request) -> Reply:
        """One attempt, with no deadline of its own. Whatever goes wrong is a `failure`."""
