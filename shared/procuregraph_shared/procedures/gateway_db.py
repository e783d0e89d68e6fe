"""Users' files. The SQL is in the gateway's migrations."""

from uuid import UUID

from procuregraph_shared.runtime import procedure


@procedure("gateway")
def delete_unused(*, workload_id: UUID) -> None:
    """Deletes a workload and its files, as far as no other mission's result depends on them."""
