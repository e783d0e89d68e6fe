"""Missions whose rows the benchmarks' provider labels correctly."""

from collections.abc import Iterator
from typing import Any

from tests.support.deployment import AGENT_KEY, Deployment

SENTENCE = "Label these tickets, at least 90% right, for under $100"
LABELS = ["billing", "shipping", "account", "refund"]
ROW_BYTES = 100
KNOWN_ROWS = 300

_FILLER = "my order has not arrived and the card was charged twice so please look into it "


def texts(count: int, *, first: int = 0, row_bytes: int = ROW_BYTES) -> Iterator[str]:
    """All different, and each `row_bytes` long with its line's end."""
    filler = _FILLER * (row_bytes // len(_FILLER) + 1)
    for number in range(first, first + count):
        yield f"{LABELS[number % len(LABELS)]} {number} {filler}"[: row_bytes - 2] + "."


def files(
    work: int, *, known: int = KNOWN_ROWS, first: int = 0, row_bytes: int = ROW_BYTES
) -> dict[str, bytes]:
    data = "\n".join(["text", *texts(work, first=first, row_bytes=row_bytes), ""])
    graded = texts(known, first=first + work, row_bytes=row_bytes)
    key = "\n".join(["text,label", *(f"{text},{text.split()[0]}" for text in graded), ""])
    return {"data": data.encode(), "answer_key": key.encode()}


async def upload(product: Deployment, files: dict[str, bytes]) -> dict[str, Any]:
    """Returns a request that can be used for any number of missions."""
    ids = {field: await product.upload(f"{field}.csv", files[field]) for field in files}
    return {"sentence": SENTENCE, **ids}


async def mission_request(
    product: Deployment, work: int, *, known: int = KNOWN_ROWS
) -> dict[str, Any]:
    return await upload(product, files(work, known=known))


async def start_mission(
    product: Deployment, request: dict[str, Any], *, sponsored: bool = True
) -> str:
    """Sponsored, it needs neither a grant nor an approval."""
    id: str = (await product.call("POST", "/api/missions", request, key=AGENT_KEY))["id"]
    await product.call("POST", f"/api/missions/{id}/run", {"sponsor": sponsored})
    return id


async def completed(product: Deployment, id: str) -> dict[str, Any]:
    """Wait on its event stream, as polling would load the gateway. Any other end is an error."""
    await product.events(id)
    mission: dict[str, Any] = await product.mission(id)
    if mission["status"] != "completed":
        raise RuntimeError(f"a mission is {mission['status']}: {mission['detail']}")
    return mission
