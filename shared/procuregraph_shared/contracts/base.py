"""The base of every value that passes between services, and readable errors for bad ones."""

import tomllib
from typing import Annotated, Any, TypeVar

from pydantic import BaseModel, ConfigDict, Field, ValidationError

NAME_PATTERN = r"^[A-Za-z0-9][A-Za-z0-9_.-]{0,62}$"
Name = Annotated[str, Field(pattern=NAME_PATTERN)]
"""The name of a provider, an agent, a key's owner or a tag."""


class Contract(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")


C = TypeVar("C", bound=Contract)


class BadSettings(ValueError):
    pass


def read_toml(model: type[C], content: bytes) -> C:
    try:
        document = tomllib.loads(content.decode("utf-8-sig"))
    except ValueError as error:
        raise BadSettings(f"this is not valid UTF-8 TOML: {error}") from None
    try:
        return model.model_validate(document)
    except ValidationError as error:
        raise BadSettings(explain(error.errors())) from None


def explain(errors: Any) -> str:
    """Pydantic's errors in a line, without the rejected values: one may be a secret."""
    return "; ".join(map(_explain_one, errors[:10]))


def _explain_one(error: Any) -> str:
    place = " ".join(f"#{part + 1}" if isinstance(part, int) else part for part in error["loc"])
    problem = {
        "extra_forbidden": "no such setting; check its spelling",
        "missing": "this is required; add it",
    }.get(error["type"], error["msg"].removeprefix("Value error, "))
    return f"{place}: {problem}" if place else problem
