"""What PostgreSQL lets each service do."""

import os
from pathlib import Path

import asyncpg
import pytest

from procuregraph_shared.graph import GRAPH
from tests.support.databases import url_as

PINNED = Path(__file__).with_name("grants.txt")

# A function with no list of grants may be run by everyone, so defaults are spelled out.
GRANTS = """
    WITH objects AS (
        SELECT relnamespace AS schema, relname::text AS name, relacl AS acl, relowner AS owner
        FROM pg_class
        UNION ALL
        SELECT relnamespace, relname || '.' || attname, attacl, relowner
        FROM pg_attribute JOIN pg_class ON pg_class.oid = attrelid
        UNION ALL
        SELECT pronamespace, proname || '()', coalesce(proacl, acldefault('f', proowner)), proowner
        FROM pg_proc
        UNION ALL
        SELECT oid, '*', nspacl, nspowner FROM pg_namespace
    )
    SELECT coalesce(replace(rolname, 'procuregraph_', ''), 'PUBLIC'), nspname || '.' || name,
        string_agg(privilege_type, ' ' ORDER BY privilege_type)
    FROM objects JOIN pg_namespace n ON n.oid = schema, aclexplode(acl)
        LEFT JOIN pg_roles r ON r.oid = grantee
    WHERE nspname NOT IN ('pg_catalog', 'information_schema') AND grantee <> owner
    GROUP BY 1, 2
"""


async def test_every_grant_is_pinned(books):
    """After a deliberate change, run this with UPDATE_GRANTS=1 and review the file's diff."""
    granted = sorted(
        f"{role:9} {name:40} {what}" for role, name, what in await books.db.fetch(GRANTS)
    )
    if os.environ.get("UPDATE_GRANTS"):
        PINNED.write_text("\n".join(granted) + "\n")
    changed = set(granted) ^ set(PINNED.read_text().splitlines())
    assert not changed, "if these changes are meant, run this test with UPDATE_GRANTS=1"


async def test_no_service_has_another_roles_powers(books):
    query = """
        SELECT rolname FROM pg_roles r WHERE rolname = ANY($1)
            AND NOT (rolsuper OR rolcreaterole OR rolcreatedb OR rolreplication OR rolbypassrls)
            AND NOT EXISTS (SELECT FROM pg_auth_members WHERE member = r.oid)
    """
    roles = [GRAPH.role(service) for service in GRAPH.services]
    assert {row[0] for row in await books.db.fetch(query, roles)} == set(roles)


async def test_every_privileged_function_fixes_its_search_path(books):
    query = "SELECT proname, proconfig FROM pg_proc WHERE prosecdef"
    functions = dict(await books.db.fetch(query))
    assert "reserve" in functions
    assert [
        name for name, config in functions.items() if 'search_path=""' not in (config or ())
    ] == []


async def test_only_policy_can_reserve_and_only_the_saga_can_pay(books):
    await books.funded_agent("ann", 100)
    mission = await books.allocate("ann", 100)
    for service in set(GRAPH.services) - {"policy"}:
        with pytest.raises(asyncpg.InsufficientPrivilegeError):
            await books.reserve(mission, 1, role=service)
    await books.reserve(mission, 1, role="policy")

    for service in set(GRAPH.services) - {"saga"}:
        with pytest.raises(asyncpg.InsufficientPrivilegeError):
            await books.call(service, "saga.open_payment", terms={})


async def test_no_service_can_write_the_books_directly(database):
    for service in GRAPH.services:
        connection = await asyncpg.connect(url_as(database, GRAPH.role(service)))
        for statement in (
            "UPDATE policy.accounts SET balance = 1",
            "INSERT INTO policy.entries DEFAULT VALUES",
            "INSERT INTO policy.reservations DEFAULT VALUES",
            "DELETE FROM policy.usage",
            "UPDATE policy.approvals SET approved = true",
            "UPDATE saga.payments SET captured = 1",
            "SELECT policy.move('fund', 'outside', 'organisation', 1, NULL)",
            "SELECT policy.capture(gen_random_uuid(), 1, 1, NULL)",
        ):
            with pytest.raises(asyncpg.InsufficientPrivilegeError):
                await connection.execute(statement)
        await connection.close()


async def test_the_saga_reads_no_answer_to_a_graded_row(product):
    await product.add_vendor("free", rail="metered", price="0")
    await product.buy()
    graded = await product.db.fetch(
        "SELECT text FROM gateway.rows, evidence.splits WHERE id = ANY(auditions || checks)"
    )
    saga = await asyncpg.connect(url_as(product.database_url, GRAPH.role("saga")))
    try:
        for hidden in (
            "gateway.rows",
            "gateway.answers",
            "gateway.dataset_parts",
            "evidence.splits",
        ):
            with pytest.raises(asyncpg.InsufficientPrivilegeError):
                await saga.fetch(f"SELECT FROM {hidden}")
        with_answers = await saga.fetch(
            "SELECT table_schema || '.' || table_name FROM information_schema.columns"
            " WHERE column_name = 'label' AND table_schema <> 'pg_catalog'"
        )
        examples = await saga.fetch("SELECT text FROM evidence.examples")
    finally:
        await saga.close()
    assert [row[0] for row in with_answers] == ["evidence.examples"]
    assert graded and examples
    assert not {row[0] for row in graded} & {row[0] for row in examples}
