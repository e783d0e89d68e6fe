"""Binds a mission to the catalogue that its buyer saw."""

from uuid import UUID

from procuregraph_gateway.problems import Problem, not_found
from procuregraph_shared.runtime import Database

_FIND = """
    SELECT id FROM evidence.catalogue_states
    WHERE id = coalesce($1, (SELECT id FROM evidence.installed_catalogue))
"""
# Without a list of providers a mission may use every entry, and no Bazaar.
_IS_WITHDRAWN = """
    SELECT EXISTS (
        SELECT FROM jsonb_array_elements(bound.entries) entry
        WHERE (named = 'null' OR named ? (entry->>'id'))
            AND entry NOT IN (SELECT jsonb_array_elements(installed.entries))
    ) OR (named <> 'null' AND NOT installed.bazaars @> bound.bazaars)
    FROM gateway.missions m JOIN evidence.catalogue_states bound ON bound.id = m.catalogue,
        evidence.installed_catalogue installed,
        jsonb_extract_path(brief, 'options', 'providers') named
    WHERE m.id = $1 AND NOT m.admitted AND bound.id <> installed.id
"""


async def catalogue_id(db: Database, named: str | None) -> str:
    """The one that is named, or else the one in force."""
    if not (id := await db.fetchval(_FIND, named)):
        raise not_found("catalogue")
    return str(id)


async def check_still_listed(db: Database, mission_id: UUID) -> None:
    """Naming an old catalogue must not bring back what an admin has taken out."""
    if await db.fetchval(_IS_WITHDRAWN, mission_id):
        detail = (
            "An admin has changed a provider since this mission was previewed, so nothing was "
            "sent. Ask again, to see the new terms."
        )
        raise Problem(409, "catalogue_changed", detail)
