"""Answers. The SQL is in the verifier's migrations."""

from uuid import UUID

from procuregraph_shared.runtime import procedure


@procedure("verifier")
def carry(*, earlier: UUID, mission_id: UUID, workload_id: UUID, target_bp: int | None) -> None:
    """Gives a retry its own copy of the earlier mission's answers."""


@procedure("verifier")
def forget(*, mission_id: UUID) -> None: ...
