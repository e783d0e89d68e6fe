"""What a database's owner or a wallet's thief could do, and whether the audit notices."""

from uuid import UUID


async def problems(product):
    audit = await product.call("POST", "/api/audit")
    assert audit["ok"] == (not audit["problems"])
    return "\n".join(audit["problems"])


async def test_the_audit_notices_tampering_and_an_unbooked_transfer(product):
    await product.add_vendor("acme")
    id = (await product.buy())["id"]
    await product.db.execute(
        "ALTER TABLE runtime.events DISABLE TRIGGER append_only;"
        "ALTER TABLE policy.entries DISABLE TRIGGER append_only"
    )
    assert await problems(product) == ""

    query = "SELECT last_seq FROM runtime.runs WHERE id = $1"
    last = await product.db.fetchval(query, UUID(id))
    tamperings = [
        (
            "runtime.events",
            f"UPDATE runtime.events SET body = body || ' ' WHERE run_id = '{id}' AND seq = 5",
            f"the ledger of {id} is broken at event 5",
        ),
        (
            "runtime.events",
            f"DELETE FROM runtime.events WHERE run_id = '{id}' AND seq = {last}",
            f"the ledger of {id} is broken after event {last - 1}",
        ),
        (
            "policy.accounts",
            "UPDATE policy.accounts SET balance = balance + 1 WHERE name = 'grant:local'",
            "the accounts sum to 1 millionths",
        ),
        (
            "policy.entries",
            "DELETE FROM policy.entries WHERE kind = 'capture'",
            f"the balance of spent:{id} is not the sum of its entries",
        ),
        (
            "policy.entries policy.accounts",
            f"SELECT policy.move('refund', 'spent:{id}', 'grant:local', 1, 'local')",
            f"mission {id} has spent another amount than its payments show",
        ),
    ]
    for tables, tampering, finding in tamperings:
        copies = {table: table.replace(".", "_") for table in tables.split()}
        # Each audit adds a ledger of its own, which must stay.
        which = f"WHERE run_id = '{id}'" if tables == "runtime.events" else ""
        for table, copy in copies.items():
            await product.db.execute(f"CREATE TABLE {copy} AS SELECT * FROM {table} {which}")
        await product.db.execute(tampering)
        assert finding in await problems(product)
        if "ledger" in finding:
            unsigned = await product.request("GET", f"/api/missions/{id}/receipt")
            assert unsigned.json()["code"] == "ledger_broken"
        for table, copy in copies.items():
            await product.db.execute(
                f"DELETE FROM {table} {which};"
                f"INSERT INTO {table} OVERRIDING SYSTEM VALUE TABLE {copy}; DROP TABLE {copy}"
            )
    assert await problems(product) == ""

    product.market.send("0x" + "7" * 40, 1_230_000)
    assert product.market.transfers()[-1].transaction in await problems(product)
