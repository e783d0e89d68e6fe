from collections.abc import Sequence
from decimal import Decimal
from typing import Any, Literal, TypedDict
from uuid import UUID


class Options(TypedDict, total=False):
    goal: Literal["cheapest", "best", "fastest"]
    conclusive: bool
    compare_only: bool
    providers: Sequence[str] | None
    examples: int | None
    fallback: bool
    reuse_prior: bool
    attack: bool


class Terms(Options, total=False):
    """What may be said besides the sentence. A budget, quality or deadline here overrides it."""

    work: str | None
    budget: Decimal | str | int | None
    quality_bp: int | None
    deadline_seconds: int | None
    text_columns: Sequence[str]
    label_column: str | None
    sheet: str | None
    labels: Sequence[str]
    instructions: str
    tags: Sequence[str]
    agent: str | None
    after: Sequence[UUID | str]


def encode(terms: Terms) -> dict[str, Any]:
    body: dict[str, Any] = {name: value for name, value in terms.items() if value is not None}
    if isinstance(budget := body.get("budget"), int | Decimal):
        body["budget"] = f"{Decimal(budget):f}"
    if "after" in body:
        body["after"] = list(map(str, body["after"]))
    options = {name: body.pop(name) for name in Options.__annotations__ if name in body}
    return body | {"options": options}
