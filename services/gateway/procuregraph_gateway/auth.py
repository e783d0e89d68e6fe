"""Bearer keys. Each is long and random, so a plain SHA-256 is enough to store it by."""

import hashlib
from contextlib import suppress
from dataclasses import dataclass
from typing import Annotated, Any, Literal
from uuid import UUID, uuid4

from fastapi import Depends
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer

from procuregraph_gateway.door import ORGANISATION, Door, TheDoor
from procuregraph_gateway.problems import Problem
from procuregraph_shared.runtime import Refusal, call

Role = Literal["agent", "approver", "admin", "viewer"]

LOCAL_AGENT = "local"


@dataclass(frozen=True)
class Caller:
    id: UUID
    owner: str
    role: Role
    agent: str | None

    @property
    def confined_to(self) -> str | None:
        """The one agent whose missions and data this key may see, if it is limited to one."""
        return self.agent if self.role == "agent" else None


def key_hash(key: str) -> bytes:
    return hashlib.sha256(key.encode()).digest()


def _having(*roles: Role) -> Any:
    async def caller(
        door: TheDoor,
        bearer: Annotated[HTTPAuthorizationCredentials | None, Depends(_bearer)],
    ) -> Caller:
        row = bearer and await door.db.fetchrow(
            "SELECT id, owner, role, agent FROM gateway.keys"
            " WHERE sha256 = $1 AND revoked_at IS NULL",
            key_hash(bearer.credentials),
        )
        if not row:
            detail = "The API key is missing, unknown or revoked. Send it as a bearer token."
            raise Problem(401, "unauthorized", detail, {"WWW-Authenticate": "Bearer"})
        if roles and row["role"] not in roles:
            raise Problem(403, "forbidden", f"This needs a key with the role {' or '.join(roles)}.")
        return Caller(**row)

    return Depends(caller)


_bearer = HTTPBearer(auto_error=False)

Anyone = Annotated[Caller, _having()]
Buyer = Annotated[Caller, _having("agent", "admin")]
Approver = Annotated[Caller, _having("approver", "admin")]
Staff = Annotated[Caller, _having("viewer", "approver", "admin")]
Admin = Annotated[Caller, _having("admin")]


async def create_first_keys(door: Door) -> None:
    """Store the keys that the settings name. One that has been revoked stays revoked."""
    wanted = [
        (door.settings.owner_key, "owner", "admin"),
        (door.settings.agent_key, LOCAL_AGENT, "agent"),
    ]
    for key, owner, role in wanted:
        if key:
            await door.db.execute(
                "INSERT INTO gateway.keys (id, sha256, owner, role, agent)"
                " VALUES ($1, $2, $3, $4, $5) ON CONFLICT DO NOTHING",
                uuid4(),
                key_hash(key.get_secret_value()),
                owner,
                role,
                LOCAL_AGENT,
            )
    with suppress(Refusal):
        await door.submit(ORGANISATION, call("policy.create_agent", name=LOCAL_AGENT))
