from typing import Annotated, Generic, TypeVar

from fastapi import Query
from pydantic import BaseModel

T = TypeVar("T")

Limit = Annotated[int, Query(ge=1, le=200)]
Cursor = Annotated[int | None, Query(ge=0, lt=2**63, description="The last page's next_cursor.")]


class Page(BaseModel, Generic[T]):
    items: list[T]
    next_cursor: str | None


def next_cursor(numbers: list[int], limit: int) -> str | None:
    return str(numbers[-1]) if len(numbers) == limit else None
