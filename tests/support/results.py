"""Reads a mission's result with its details, and holds the mission's counts against it."""

import csv
import io
from collections import Counter


async def details(product, mission):
    path = f"/api/missions/{mission['id']}/result"
    reply = await product.request("GET", path, params={"details": True})
    assert reply.is_success, reply.text
    return list(csv.DictReader(io.StringIO(reply.text)))


async def assert_counts_are_the_files(product, mission):
    rows = [row for row in await details(product, mission) if row["text"]]
    filled = [row for row in rows if row["label"]]
    assert mission["rows"] == {
        "filled": len(filled),
        "blank": len(rows) - len(filled),
        "doubtful": sum(row["label_standing"] == "doubtful" for row in rows),
    }
    sources = {each["source"]: each["rows"] for each in mission["sources"] if each["rows"]}
    assert sources == Counter(row["label_source"] for row in filled)
    return rows


def share_right(product, rows):
    return sum(row["label"] == product.truth[row["text"]] for row in rows) / len(rows)
