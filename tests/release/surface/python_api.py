"""What programs and plugins import."""

from tests.release.surface import python_names

_IMPORTS = {
    "procuregraph": "ApiError Approval AsyncClient Client Data Dataset Event Mission NotAccepted "
    "Preview ProcureGraphError Result Terms Unreachable",
    "procuregraph_shared.graders": "Grader Labels LABELS ANSWER_CHARS_MAX",
    "procuregraph_saga.apis": "Answers Api Request Task",
    "procuregraph_saga.apis.api": "Answers Api Request Task json_or_none opaque_ids remarks_from",
    "procuregraph_saga.decisions.records": "Gap Observation Order Payment",
    "procuregraph_saga.rails.rail": "Rail RailError RAIL_UNAVAILABLE LoadPayments call_payment "
    "key_headers lost_payment price_limit provider_key",
    "procuregraph_saga.transport": "NOT_WORKED_ON Reply Transport",
    "procuregraph_policy.decisions.engine": "Objection Situation",
    "procuregraph_verifier.plugin_checks": "Check Delivered",
}
# A plugin's method has the release's parameters, so it cannot be passed even an optional new one.
_OVERRIDDEN = (":Grader.", ":Api.encode", ":Api.decode", ":Rail.")


def describe():
    names = [f"{module}:{name}" for module, names in _IMPORTS.items() for name in names.split()]
    return python_names.describe(names)


def breaks(old, new):
    for name, was in old.items():
        if (now := new.get(name)) is None:
            yield f"{name} is gone"
            continue
        for aspect in ("type", "value", "is_async"):
            # A field may become a property, which declares no type here.
            if aspect in was and was[aspect] != now.get(aspect, was[aspect]):
                yield f"{name} had the {aspect} {was[aspect]!r}, and has {now[aspect]!r}"
        for method in set(now.get("abstract", ())) - set(was.get("abstract", ())):
            yield f"{name} newly requires the method {method}"
        for base in set(was.get("caught_as", ())) - set(now.get("caught_as", ())):
            yield f"{name} is no longer caught as {base}"
        if "parameters" in was and not _takes_the_same_calls(name, was, now):
            yield f"{name} took {_listed(was)}, and takes {_listed(now)}"


def _listed(function):
    return function.get("parameters", []) + function.get("keywords", [])


def _takes_the_same_calls(name, was, now):
    if "parameters" not in now:
        return False
    if any(part in name for part in _OVERRIDDEN):
        return _listed(was) == _listed(now)
    order = [[each.partition("=")[0] for each in side["parameters"]] for side in (was, now)]
    olds, news = set(_listed(was)), set(_listed(now))
    return (
        order[1][: len(order[0])] == order[0]
        and olds <= news | {each.partition("=")[0] for each in news}
        and all("=" in each or "*" in each for each in news - olds)
    )
