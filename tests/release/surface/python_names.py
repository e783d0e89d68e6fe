"""Describes importable names, and what can be reached through their attributes."""

import inspect
import re
from pkgutil import resolve_name
from types import UnionType
from typing import Annotated, Literal, Union, get_args, get_origin, get_type_hints

_ASSIGNED = r"\bself\.([a-z]\w*)(?=(?:, self\.\w+)*(?::[^=\n]+)? = )"


def describe(names):
    """A name is `module:attribute`. One that cannot be imported is left out."""
    described = {}
    for name in names:
        try:
            value = resolve_name(name)
        except (ImportError, AttributeError):
            continue
        if inspect.isclass(value):
            described |= _class(name, value) | dict(_attributes(name, value))
        else:
            described[name] = _function(value) if inspect.isfunction(value) else _constant(value)
    return described


def _is_ours(kind):
    return inspect.isclass(kind) and kind.__module__.startswith("procuregraph")


def _class(name, kind):
    described = {name: {"abstract": sorted(getattr(kind, "__abstractmethods__", ()))}}
    if issubclass(kind, Exception):
        described[name]["caught_as"] = [base.__name__ for base in kind.__mro__[1:-2]]
    elif not issubclass(kind, dict) and not name.startswith("procuregraph:"):
        described[name] |= _function(kind)
    for base in filter(_is_ours, reversed(kind.__mro__)):
        for member, value in vars(base).items():
            is_public = re.fullmatch(r"(?!model_)[a-z]\w*|__(init|a?enter|a?exit)__", member)
            if not is_public or (member == "__init__" and "parameters" in described[name]):
                continue
            if inspect.isfunction(value) or isinstance(value, classmethod | staticmethod):
                described[f"{name}.{member}"] = _function(getattr(kind, member))
            else:
                described[f"{name}.{member}"] = _constant(value)
        if inspect.isfunction(init := vars(base).get("__init__")) and _has_source(init):
            assigned = re.findall(_ASSIGNED, inspect.getsource(init))
            described = {f"{name}.{member}": {} for member in assigned} | described
    return described


def _has_source(function):
    return not function.__code__.co_filename.startswith("<")


def _attributes(name, kind, within=()):
    """Our own classes are known by where they are reached, so they may move or be renamed."""
    for base in filter(_is_ours, kind.__mro__):
        for member, value in vars(base).items():
            if isinstance(value, property) and not member.startswith("_"):
                yield f"{name}.{member}", {}
    if fields := getattr(kind, "model_fields", None):
        hints = {member: field.annotation for member, field in fields.items()}
    else:
        hints = get_type_hints(kind)
    for member, hint in hints.items():
        ours = []
        yield f"{name}.{member}", {"type": _type(hint, ours)}
        for inner in ours:
            if inner not in within:
                yield from _attributes(f"{name}.{member}", inner, (*within, kind))


def _type(hint, ours):
    origin, arguments = get_origin(hint), get_args(hint)
    if origin is Annotated:
        return _type(arguments[0], ours)
    if origin is Literal:
        return type(arguments[0]).__name__
    if origin in (Union, UnionType):
        return " | ".join(sorted({_type(each, ours) for each in arguments}))
    if origin:
        return f"{origin.__name__}[{', '.join(_type(each, ours) for each in arguments)}]"
    if _is_ours(hint):
        ours.append(hint)
        return "object"
    return getattr(hint, "__name__", "...")


def _constant(value):
    return {"value": value} if type(value) in (bool, int, str) else {}


def _function(function):
    def parameter(each):
        stars = {each.VAR_POSITIONAL: "*", each.VAR_KEYWORD: "**"}.get(each.kind)
        plain = type(each.default) in (bool, int, float, str, type(None))
        default = "" if each.default is each.empty else f"={each.default!r}" if plain else "=..."
        return stars or f"{each.name}{default}"

    parameters = inspect.signature(function).parameters.values()
    return {
        "parameters": [parameter(each) for each in parameters if each.kind < each.KEYWORD_ONLY],
        "keywords": [parameter(each) for each in parameters if each.kind >= each.KEYWORD_ONLY],
        "is_async": inspect.iscoroutinefunction(function) or inspect.isasyncgenfunction(function),
    }
