"""Routes, with their parameters, bodies and responses."""

from unittest.mock import Mock

from tests.release.surface import schemas
from tests.release.surface.sources import defined


def describe():
    door = Mock(**{"settings.requests_per_minute": 1})
    document = defined("create_app")(door).openapi()
    operations = {
        f"{method.upper()} {path}": _operation(operation)
        for path, methods in document["paths"].items()
        for method, operation in methods.items()
    }
    models = document["components"]["schemas"]
    return {
        "operations": operations,
        "components": {"schemas": {name: schemas.without_prose(models[name]) for name in models}},
    }


def _operation(operation):
    """Each part as the schema of one object."""
    parameters = {f"{each['in']} {each['name']}": each for each in operation.get("parameters", ())}
    body = operation.get("requestBody", {})
    sent = {name: each["schema"] for name, each in parameters.items()}
    sent |= {kind: each["schema"] for kind, each in body.get("content", {}).items()}
    required = [name for name, each in parameters.items() if each["required"]]
    required += ["body"] * body.get("required", False) + ["key"] * ("security" in operation)
    # Nearly every route lists the same problems, so one status stands for them.
    received = {
        f"{status} {kind}": each.get("schema", {})
        for status, response in operation["responses"].items()
        for kind, each in response.get("content", {"empty": {}}).items()
        if status < "400" or status == "503"
    }
    return schemas.without_prose(
        {"sent": {"properties": sent, "required": required}, "received": {"properties": received}}
    )


def breaks(old, new):
    olds, news = (schemas.inlined(each["operations"], each) for each in (old, new))
    for route, was in olds.items():
        if route not in news:
            yield f"{route} is gone"
            continue
        yield from schemas.breaks(was["sent"], news[route]["sent"], route, sent=True)
        yield from schemas.breaks(was["received"], news[route]["received"], route, sent=False)
