"""Users' files. The SQL is in the gateway's migrations."""

from uuid import UUID

from procuregraph_shared.runtime import procedure


@procedure("gateway")
def delete_unused(*, workload_id: UUID) -> None:
    """Deletes a workload and its files, as far as no other mission's result depends on them."""


@procedure("gateway")
def require_no_twin(*, agent: str, request_sha256: str, since: int) -> None:
    """Refuses with `request_in_flight` if the same request has made a mission of a later number."""
