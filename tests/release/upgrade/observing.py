"""Reads a deployment through the HTTP API alone, in the same way before and after the upgrade."""

import httpx

_STORED = ("/api/providers", "/api/policy", "/api/policy/versions", "/api/receipt-key")


def open_api(settings):
    return httpx.Client(
        base_url=f"http://127.0.0.1:{settings['PROCUREGRAPH_GATEWAY_PORT']}",
        headers={"Authorization": f"Bearer {settings['PROCUREGRAPH_GATEWAY_OWNER_KEY']}"},
        timeout=120,
        trust_env=False,
    )


def call(api, method, path, **options):
    reply = api.request(method, path, **options)
    assert reply.is_success, f"{method} {path}: {reply.text}"
    return reply


def observe(api, ids):
    """`ids` holds each scenario's mission. A follow-on is listed after its first mission."""
    chains = {name: [_mission(api, id)] for name, id in ids.items()}
    for chain in chains.values():
        if follow_on := chain[0]["mission"]["follow_on"]:
            chain.append(_mission(api, follow_on))
    return {
        "missions": chains,
        "stored": {path: call(api, "GET", path).json() for path in _STORED},
        "cases": call(api, "GET", "/api/cases").json()["items"],
    }


def _mission(api, id):
    def get(part, **query):
        return call(api, "GET", f"/api/missions/{id}{part}", params=query)

    def result(merged):
        reply = get("/result", merged=merged)
        return {"file": reply.content.decode(), "blank_rows": reply.headers["Blank-Rows"]}

    mission = get("").json()
    seen = {"mission": mission, "ledger": get("/ledger").json()["events"], "receipt": None}
    if not mission["ended_at"]:
        return seen
    stream = get("/events", follow=False).text.splitlines()
    return seen | {
        "merged": result(merged=True),
        "own": result(merged=False),
        "events": [line.removeprefix("data:") for line in stream if line.startswith("data:")],
        "receipt": get("/receipt").content.decode(),
    }
