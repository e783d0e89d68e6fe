"""A Bazaar's listing, as a stranger might write it."""

from procuregraph_shared.contracts.catalogue import USDC

NETWORK = "eip155:10143"


def listing(resource="https://s.example/label", **terms):
    usual = {"scheme": "exact", "network": NETWORK, "asset": USDC[NETWORK], "amount": "10000"}
    body = {"labels": ["x"], "items": [{"id": "a", "text": "b"}]}
    limits = {"properties": {"items": {"maxItems": 9999}, "examples": {"maxItems": 9999}}}
    described = {
        "info": {
            "input": {"type": "http", "method": "POST", "bodyType": "json", "body": body},
            "output": {"type": "json", "example": {"results": [{"id": "a", "label": "x"}]}},
        },
        "schema": {"properties": {"input": {"properties": {"body": limits}}}},
    }
    return {
        "resource": resource,
        "type": "http",
        "x402Version": 2,
        "accepts": [usual | {"payTo": "0x" + "1" * 40} | terms],
        "extensions": {"bazaar": described},
    }
