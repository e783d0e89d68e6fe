"""What a role is: a question for a model, the shape of its answer, and a check by code."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated, Any, Generic, TypeVar

from pydantic import AfterValidator, BaseModel, ConfigDict

from procuregraph_shared.contracts.base import Contract

TEXT_CHARS_MAX = 1000


class Answer(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", strict=True)


Q = TypeVar("Q", bound=Contract)
A = TypeVar("A", bound=Answer)


def _one_line(text: str) -> str:
    text = " ".join(text.split())
    if not 0 < len(text) <= TEXT_CHARS_MAX or not text.isprintable():
        raise ValueError("this is not a short line of printable text")
    return text


# Checked here and not in the schema, because not every server accepts `maxLength`.
Line = Annotated[str, AfterValidator(_one_line)]


@dataclass(frozen=True)
class Role(Generic[Q, A]):
    name: str
    answer: type[A]
    tokens_max: int
    accepts: Callable[[Q, A], bool]
    """Whether a well-formed answer keeps to what the question said."""

    def schema(self) -> dict[str, Any]:
        schema = self.answer.model_json_schema()
        flat: dict[str, Any] = _inlined(schema, schema.pop("$defs", {}))
        return flat


def _inlined(part: Any, definitions: dict[str, Any]) -> Any:
    """Without references, which some servers mishandle, and titles, which only cost tokens."""
    if isinstance(part, list):
        return [_inlined(each, definitions) for each in part]
    if not isinstance(part, dict):
        return part
    if "$ref" in part:
        return _inlined(definitions[part["$ref"].rpartition("/")[2]], definitions)
    return {key: _inlined(value, definitions) for key, value in part.items() if key != "title"}


def figures(text: str) -> list[str]:
    return re.findall(r"0x[0-9a-fA-F]+|\$?\d+(?:[.,]\d+)*%?", text)


def is_quoted(quote: str | None, source: str) -> bool:
    """Whether the words stand in the source, and not as part of a longer word or number."""
    if quote is None:
        return True
    whole = rf"(?<![0-9A-Za-z])(?<!\d[.,]){re.escape(quote)}(?![0-9A-Za-z])(?![.,]\d)"
    return re.search(whole, " ".join(source.split())) is not None
