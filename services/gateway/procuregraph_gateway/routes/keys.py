import secrets
from datetime import datetime
from typing import Self
from uuid import UUID, uuid4

from fastapi import APIRouter
from pydantic import BaseModel, model_validator

from procuregraph_gateway.administration import administer
from procuregraph_gateway.auth import Admin, Role, key_hash
from procuregraph_gateway.gateway import Gateway, TheGateway
from procuregraph_gateway.problems import not_found
from procuregraph_shared.contracts.base import Contract, Name
from procuregraph_shared.runtime import Refusal, insert, sql

router = APIRouter(prefix="/api/keys", tags=["keys"])

_KEYS = "SELECT id, owner, role, agent, created_at, revoked_at FROM gateway.keys"


class NewKey(Contract):
    owner: Name
    """The person or program that will hold it. Nobody can approve their own request."""
    role: Role
    agent: Name | None = None

    @model_validator(mode="after")
    def _names_an_agent_if_it_spends(self) -> Self:
        if self.role == "agent" and self.agent is None:
            raise ValueError("an agent's key needs the agent whose grant it spends")
        if self.role in ("approver", "viewer") and self.agent is not None:
            raise ValueError(f"a key with the role {self.role} spends nothing, so it has no agent")
        return self


class Key(BaseModel):
    id: UUID
    owner: str
    role: Role
    agent: str | None
    created_at: datetime
    revoked_at: datetime | None


class CreatedKey(Key):
    key: str
    """Shown this once: only its hash is stored."""


@router.get("")
async def list_keys(gateway: TheGateway, caller: Admin) -> list[Key]:
    return [Key(**row) for row in await gateway.db.fetch(f"{_KEYS} ORDER BY created_at")]


@router.post("", status_code=201)
async def create_key(new: NewKey, gateway: TheGateway, caller: Admin) -> CreatedKey:
    query = "SELECT true FROM policy.agent_states() WHERE name = $1"
    if new.agent and not await gateway.db.fetchval(query, new.agent):
        raise Refusal("unknown_agent")
    id, secret = uuid4(), f"pg_{secrets.token_urlsafe(32)}"
    stored = insert("gateway.keys", {"id": id, "sha256": key_hash(secret), **new.model_dump()})
    await administer(gateway, caller, "create_key", stored, str(id))
    return CreatedKey(key=secret, **(await _key(gateway, id)).model_dump())


@router.post("/{key_id}/revoke")
async def revoke_key(key_id: UUID, gateway: TheGateway, caller: Admin) -> Key:
    await _key(gateway, key_id)
    revocation = sql(
        "UPDATE gateway.keys SET revoked_at = coalesce(revoked_at, now())"
        " WHERE id = ($1->>'id')::uuid",
        id=key_id,
    ) + sql(
        "SELECT runtime.refuse('last_admin') WHERE NOT EXISTS"
        " (SELECT FROM gateway.keys WHERE role = 'admin' AND revoked_at IS NULL)"
    )
    await administer(gateway, caller, "revoke_key", revocation, str(key_id))
    return await _key(gateway, key_id)


async def _key(gateway: Gateway, id: UUID) -> Key:
    if row := await gateway.db.fetchrow(f"{_KEYS} WHERE id = $1", id):
        return Key(**row)
    raise not_found("key")
