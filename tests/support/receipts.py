"""Fetches receipts, and forges them as someone who holds the signing key could."""

import json

from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from procuregraph_shared.contracts.receipt import Unsigned, sign
from procuregraph_shared.runtime.ledger import canonical, first_hash, next_hash


async def receipt_of(product, id):
    reply = await product.request("GET", f"/api/missions/{id}/receipt")
    assert reply.is_success, reply.text
    return reply.content


def bodies_of(content):
    return [json.loads(event["body"]) for event in json.loads(content)["events"]]


def resigned(content, bodies, **header):
    """The receipt with these events, a sound chain and a sound signature by a new key."""
    document = json.loads(content) | header | {"chain": [], "events": []}
    link = first_hash(document["mission_id"])
    for seq, body in enumerate(bodies, 1):
        text = canonical(body).decode()
        link = next_hash(link, text)
        document["chain"].append({"type": body["type"], "hash": link.hex()})
        document["events"].append({"seq": seq, "body": text})
    unsigned = Unsigned(**{name: document[name] for name in Unsigned.model_fields})
    return sign(unsigned, Ed25519PrivateKey.generate()).model_dump_json().encode()
