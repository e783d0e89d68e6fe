"""Environment variables."""

import re

from pydantic_settings import BaseSettings

from tests.release.surface import schemas, sources

_READ_DIRECTLY = r'"(PROCUREGRAPH_[A-Z0-9_]*[A-Z0-9])"'
_FOR_TESTS = ("PROCUREGRAPH_CRASH_", "PROCUREGRAPH_SANDBOX_")


def describe():
    named = {name for text in sources.texts().values() for name in re.findall(_READ_DIRECTLY, text)}
    fields = {name: {} for name in sorted(named) if not name.startswith(_FOR_TESTS)}
    required = set()
    for model in _models():
        schema = schemas.without_prose(schemas.inlined(model.model_json_schema()))
        for field, value in schema.get("properties", {}).items():
            fields[name := f"{model.model_config['env_prefix']}{field}".upper()] = value
            required |= {name} if field in schema.get("required", ()) else set()
    return {"properties": fields, "required": sorted(required)}


def _models():
    for module in sources.modules_with(r"^class \w+\(\w*Settings\)"):
        classes = (each for each in vars(module).values() if isinstance(each, type))
        yield from (each for each in classes if issubclass(each, BaseSettings))


def breaks(old, new):
    yield from schemas.breaks(old, new, "", sent=True)
    for name, was in old["properties"].items():
        if was and new["properties"].get(name) == {}:  # It may be left only in an error's text.
            yield f"/{name} is named, and is no longer a field of any settings"
