"""The graph's nodes, each with a body as it is stored for that node."""

from pydantic import ValidationError

from tests.release.surface.sources import defined

_ID = "00000000-0000-4000-8000-000000000001"
_SAMPLES = {
    **dict.fromkeys(("proposal_id", "reservation_id", "payment_id", "request_id"), _ID),
    **dict.fromkeys(("version_id", "workload_id"), _ID),
    **dict.fromkeys(("round", "start", "end", "tranche", "tries", "after", "last"), 1),
    **dict.fromkeys(("security", "complete", "keep_watching"), True),
    **dict.fromkeys(("provider", "agent"), "acme"),
    **dict.fromkeys(("failure", "stop", "reason", "detail"), "provider_unavailable"),
    "codes": ["over_cap"],
    "resend": [_ID],
    "flags": {"acme": ["payment_request"]},
    "ruling": "release",
    "role": "buyer",
    "limits": {},
    "brief": {"sentence": "Label these tickets", "budget": "20", "options": {"fallback": True}},
    "mandate": {
        **{"task": "Label these tickets", "budget": 20_000_000, "quality_bp": 8500},
        **{"deadline_seconds": 60, "options": {"fallback": True}},
    },
    "proposal": {
        **{"id": _ID, "version": 1, "purpose": "purchase", "work": "labels", "provider": "acme"},
        **{"rail": "metered", "payee": "acme", "network": None, "asset": None},
        **{"items": 100, "amount": 200_000, "ceiling": 200_000},
    },
}


def describe():
    return {name: _body(message) for name, message in readers().items()}


def _body(message):
    fields = {name: _SAMPLES[name] for name in message.model_fields if name in _SAMPLES}
    return message.model_validate(fields).model_dump(mode="json")


def readers():
    graph = defined("GRAPH")
    # Since the release, a node also answers to its former names.
    return {name: node.message for name, node in getattr(graph, "addressed", graph.nodes).items()}


def breaks(old, readers):
    for node, body in old.items():
        try:
            readers[node].model_validate(body)
        except KeyError:
            yield f"{node} is gone"
        except ValidationError as error:
            yield f"{node} cannot read its message: {error}"
