from tests.support.waiting import eventually


async def approve_until_it_ends(product, id):
    while True:
        mission = await product.until(id, lambda m: m["approvals"] or m["ended_at"])
        if mission["ended_at"]:
            return mission
        for request in mission["approvals"]:
            body = {name: request[name] for name in ("proposal_id", "version", "digest")}
            await product.call("POST", f"/api/missions/{id}/approve", body | {"mission_id": id})


async def until_idle(product):
    await eventually(lambda: product.db.fetchval("SELECT count(*) = 0 FROM runtime.pending"))
