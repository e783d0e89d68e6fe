"""A mission's ledger as it stands. Unlike a receipt it is unsigned, and exists before the end."""

from uuid import UUID

from procuregraph_shared.contracts.base import Contract
from procuregraph_shared.contracts.receipt import Link, StoredEvent


class MissionLedger(Contract):
    software: str
    mission_id: UUID
    head: str
    """The run's own note of its latest hash. A chain without it has been cut short."""
    chain: list[Link]
    events: list[StoredEvent]
