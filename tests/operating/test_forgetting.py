"""Deleting a mission's rows."""

import asyncio

from tests.support.commands import User
from tests.support.deployment import AGENT_KEY, OWNER_KEY
from tests.support.vendors import add_metered, receipt_problems
from tests.support.waiting import eventually


async def test_rows_go_once_no_mission_needs_them_and_receipts_stay_valid(product, tmp_path):
    await add_metered(product, "acme", "0.001", inject=True)
    first, second, unfinished = await product.buy(), await product.buy(), await product.create()
    await product.call(
        "POST", "/api/previews", await product.brief() | {"instructions": "Hm."}, key=AGENT_KEY
    )
    await eventually(lambda: product.db.fetchval("SELECT count(*) = 0 FROM runtime.pending"))
    before = await product.call("GET", f"/api/missions/{first['id']}/receipt")
    admin = User(tmp_path, tmp_path, PROCUREGRAPH_URL=product.url, PROCUREGRAPH_API_KEY=OWNER_KEY)

    said = await asyncio.to_thread(admin.run, "missions", "forget", first["id"][:8], "--yes")
    assert f"known.csv stays: mission {second['id']} uses it" in said.stdout
    gone = await product.request("GET", f"/api/missions/{first['id']}/result")
    assert (gone.status_code, gone.json()["code"]) == (410, "rows_deleted")
    assert all((await product.result(second["id"])).values())

    assert (await product.request("POST", f"/api/missions/{unfinished}/forget")).status_code == 409
    await product.call("POST", f"/api/missions/{unfinished}/cancel")
    await eventually(lambda: product.db.fetchval("SELECT count(*) = 0 FROM runtime.pending"))
    texts = [*product.known, *product.truth]
    assert texts[0] in await product.dump()
    for id in (second["id"], unfinished, first["id"]):
        assert (await product.call("POST", f"/api/missions/{id}/forget"))["missions"] == [id]

    everything = await product.dump()
    assert [text for text in texts if text in everything] == []
    left = "SELECT count(*) FROM saga.calls, unnest(answers) answer WHERE answer IS NOT NULL"
    assert await product.db.fetchval(left) == 0
    after = await product.call("GET", f"/api/missions/{first['id']}/receipt")
    assert after["result_sha256"] == before["result_sha256"]
    assert await receipt_problems(product, first) == []
    assert (await product.call("POST", "/api/audit"))["problems"] == []
    assert (await product.buy())["status"] == "completed"
