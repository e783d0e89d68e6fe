from collections.abc import Sequence
from decimal import Decimal
from typing import Any, Literal, NamedTuple, NotRequired, TypedDict, cast
from uuid import UUID


class Target(TypedDict):
    metric: Literal["accuracy", "precision", "recall", "f1", "macro_f1"]
    label: NotRequired[str | None]
    target_bp: int


class Options(TypedDict, total=False):
    goal: Literal["cheapest", "best", "fastest"]
    conclusive: bool
    best_effort: bool
    compare_only: bool
    providers: Sequence[str] | None
    examples: int | None
    fallback: bool
    mix: bool
    reuse_prior: bool
    attack: bool


class Terms(Options, total=False):
    """What may be said besides the sentence. A budget, quality or deadline here overrides it."""

    work: str | None
    budget: Decimal | str | int | None
    quality_bp: int | None
    targets: Sequence[Target]
    deadline_seconds: int | None
    text_columns: Sequence[str]
    label_column: str | None
    sheet: str | None
    labels: Sequence[str]
    labels_checked: bool
    instructions: str
    tags: Sequence[str]
    agent: str | None
    after: Sequence[UUID | str]
    catalogue: str | None
    retries: UUID | str | None
    details: bool


class RetryRequest(NamedTuple):
    """The arguments with which `preview`, `create` or `buy` go on from an ended mission."""

    sentence: str
    data: UUID
    answer_key: UUID | None
    terms: Terms


def decode(body: dict[str, Any]) -> RetryRequest:
    sentence, data, key = (body.pop(name) for name in ("sentence", "data", "answer_key"))
    terms = cast(Terms, body.pop("options") | body)
    return RetryRequest(sentence, UUID(data), key and UUID(key), terms)


def encode(terms: Terms) -> dict[str, Any]:
    body: dict[str, Any] = {name: value for name, value in terms.items() if value is not None}
    if isinstance(budget := body.get("budget"), int | Decimal):
        body["budget"] = f"{Decimal(budget):f}"
    if "targets" in body:
        body["targets"] = list(map(dict, body["targets"]))  # A preview's own will do.
    if "after" in body:
        body["after"] = list(map(str, body["after"]))
    if "retries" in body:
        body["retries"] = str(body["retries"])
    options = {name: body.pop(name) for name in Options.__annotations__ if name in body}
    return body | {"options": options}
