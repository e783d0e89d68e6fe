"""The catalogue and known rows' roles. The SQL is in the evidence service's migrations."""

from collections.abc import Sequence
from uuid import UUID

from procuregraph_shared.contracts.catalogue import Bazaar, Provider
from procuregraph_shared.runtime import procedure


@procedure("evidence")
def install_catalogue(
    *, id: str, entries: Sequence[Provider], bazaars: Sequence[Bazaar]
) -> None: ...


@procedure("evidence")
def store_catalogue(*, id: str, entries: Sequence[Provider], bazaars: Sequence[Bazaar]) -> None: ...


@procedure("evidence")
def require_catalogue(*, id: str) -> None:
    """Refused with `catalogue_moved` if another is in force."""


@procedure("evidence")
def fix_roles(*, mission_id: UUID) -> None:
    """Refused with `roles_changed` if another mission has just chosen otherwise."""


@procedure("evidence")
def take_in(*, mission_id: UUID) -> None:
    """Notes the known rows that no earlier key had, as one intake."""


@procedure("evidence")
def use_checks(*, mission_id: UUID) -> None:
    """From now on this mission's check rows are not fresh."""
