"""Says what a JSON Schema has lost, for a program that sends or receives its values."""

from math import inf

_PROSE = {"title", "description", "summary", "operationId", "tags", "examples"}
_FLOORS = ("minimum", "exclusiveMinimum", "minLength", "minItems")
_CEILINGS = ("maximum", "exclusiveMaximum", "maxLength", "maxItems")


def without_prose(value, key=None):
    if isinstance(value, list):
        return [without_prose(each) for each in value]
    if not isinstance(value, dict) or key == "default":
        return value
    if key == "properties":  # A field may itself be called `tags`.
        return {name: without_prose(each) for name, each in value.items()}
    return {name: without_prose(each, name) for name, each in value.items() if name not in _PROSE}


def inlined(value, document=None):
    """With references replaced by their targets, so that a model may be renamed."""
    document = document or value
    if isinstance(value, list):
        return [inlined(each, document) for each in value]
    if not isinstance(value, dict):
        return value
    if "$ref" in value:
        target = document
        for part in value["$ref"].split("/")[1:]:
            target = target[part]
        return inlined(target | {k: v for k, v in value.items() if k != "$ref"}, document)
    return {name: inlined(each, document) for name, each in value.items() if name != "$defs"}


def breaks(old, new, path, *, sent):
    """`sent` is whether the user's program sends such values. Otherwise it receives them."""
    olds, news = old.get("anyOf", [old]), new.get("anyOf", [new])
    if sent and "default" in old and old["default"] is not None:
        yield from _default_breaks(old["default"], new.get("default"), path)
    for choice in olds if sent else news:
        pairs = [(choice, each) for each in news] if sent else [(each, choice) for each in olds]
        alike = [
            (a, b) for a, b in pairs if (b if sent else a).get("type") in (None, choice.get("type"))
        ]
        changed = [f"{path} {'no longer takes' if sent else 'may now be'} {choice.get('type')}"]
        found = (list(_breaks_of_one_type(a, b, path, sent)) for a, b in alike)
        yield from min(found, key=len, default=changed)


def _default_breaks(old, new, path):
    if isinstance(old, dict) and isinstance(new, dict):
        for name, value in old.items():
            yield from _default_breaks(value, new.get(name), f"{path}/{name}")
    elif old != new:
        yield f"{path} defaulted to {old!r}, and now to {new!r}"


def _breaks_of_one_type(old, new, path, sent):
    if _values(new) and (sent or _values(old)):
        for value in _values(old) or ["most values"]:
            if value not in _values(new):
                yield f"{path} has lost {value!r}"
    for name, field in old.get("properties", {}).items():
        if name in new.get("properties", {}):
            yield from breaks(field, new["properties"][name], f"{path}/{name}", sent=sent)
        else:
            yield f"{path}/{name} is gone"
    for part in ("items", "additionalProperties"):
        if isinstance(old.get(part), dict) and isinstance(new.get(part), dict):
            yield from breaks(old[part], new[part], f"{path}/*", sent=sent)
    was, now = set(old.get("required", ())), set(new.get("required", ()))
    if sent:
        yield from (f"{path}/{name} is newly required" for name in sorted(now - was))
        yield from (f"{path} has a tighter {limit}" for limit in _tightened(old, new))
    else:
        # Responses include their defaults, so only a field without one can go missing.
        for name in sorted(was - now):
            if "default" not in new.get("properties", {}).get(name, {"default": None}):
                yield f"{path}/{name} may now be missing"


def _values(schema):
    return [schema["const"]] if "const" in schema else schema.get("enum")


def _tightened(old, new):
    yield from (each for each in _FLOORS if new.get(each, -inf) > old.get(each, -inf))
    yield from (each for each in _CEILINGS if new.get(each, inf) < old.get(each, inf))
    yield from (
        each for each in ("pattern", "format") if new.get(each) not in (None, old.get(each))
    )
