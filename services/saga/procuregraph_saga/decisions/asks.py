"""Which of a planned call's rows are asked about next.

One row can make a model refuse a whole call. A group that brings nothing is therefore halved, so
that each such row is found alone within 2·log2(n) calls, and set aside. If nothing at all gets
through, a made-up row shows whether the fault is the request's own.

A row can also make the server fail, which looks like an outage. The made-up row tells the two
apart: a group is halved only if the server answers that row, and then fails on the group again.
"""

from dataclasses import dataclass, field, replace
from typing import Any, Self, TypeVar

T = TypeVar("T")
Labels = list[str | None]

_MISSES_BEFORE_CONTROL = 3
_CONTROLS_BEFORE_BLAME = 2
"""Halving a sound group does no harm. Blaming a sound row does, so that takes more proof."""
_CONTROL: list[int] = []
"""The group that stands for the made-up row."""


@dataclass(frozen=True)
class Search:
    """Rows are named by their places in the planned call. It is stored with each reply."""

    groups: list[list[int]]
    """Still to be asked about, the first one next."""
    set_aside: dict[str, str] = field(default_factory=dict)
    """Why each such row is. The keys are text, as JSON's are."""
    misses: int | None = 0
    """The calls that have brought nothing. None once the request is known to be sound."""
    shortfall: str = "unanswered"
    """Why the latest reply left rows without an answer."""
    controls: int = 0
    """How often the made-up row has been sent because the server failed on the next group."""
    has_bad_row: bool = False
    """The server is known to have failed on these rows while it was up."""


@dataclass(frozen=True)
class Ask:
    number: int
    part: int = 1
    so_far: Labels = field(default_factory=list)
    """What the earlier parts brought, for each row of the planned call."""
    search: Search = field(default_factory=lambda: Search([]))

    @classmethod
    def stored(cls, number: int, part: int, so_far: Labels | None, search: dict[str, Any]) -> Self:
        return cls(number, part, so_far, Search(**search)) if so_far else cls(number)

    def about(self, rows: int) -> Self:
        """A first ask is about all of its rows, once it is known how many there are."""
        whole = replace(self, so_far=[None] * rows, search=Search([list(range(rows))]))
        return self if self.so_far else whole

    @property
    def is_control(self) -> bool:
        return self.search.groups[0] == _CONTROL

    @property
    def tests_the_request(self) -> bool:
        """Otherwise a control only asks whether the server is up, which any reply shows."""
        return self.is_control and bool(self.search.misses)

    @property
    def is_suspect(self) -> bool:
        """One more error of the server's is reason enough to halve its group."""
        search = self.search
        return len(search.groups[0]) > 1 and (search.has_bad_row or search.controls > 0)

    def chosen(self, rows: list[T], made_up: T) -> list[T]:
        return [rows[at] for at in self.search.groups[0]] or [made_up]

    def halved(self) -> Self:
        group, *rest = self.search.groups
        return replace(self, search=replace(self.search, groups=[*_halves(group), *rest]))

    def after(self, labels: Labels, shortfall: str, *, adjusted: bool = False) -> Self:
        """The next part. With `adjusted`, the request has changed, so its gaps prove nothing."""
        search, so_far = replace(self.search, shortfall=shortfall), list(self.so_far)
        group, *rest = search.groups
        for at, label in zip(group, labels, strict=False):
            so_far[at] = label
        gaps = [at for at in group if so_far[at] is None]
        if any(labels):
            search = replace(search, groups=[gaps, *rest] if gaps else rest, misses=None)
        elif not (adjusted or self.tests_the_request):
            search = replace(search, groups=rest) if self.is_control else _after_a_miss(search)
        search = search if self.is_control else replace(search, controls=0)
        return replace(self, part=self.part + 1, so_far=so_far, search=search)

    def after_errors(self, failure: str) -> Self:
        """The next part, when the server keeps failing on a group that is no control."""
        search = replace(self.search, shortfall=failure)
        group, *rest = search.groups
        if self.is_suspect:
            search = replace(search, groups=[*_halves(group), *rest], controls=0, has_bad_row=True)
        elif search.controls < _CONTROLS_BEFORE_BLAME:
            search = replace(search, groups=[_CONTROL, group, *rest], controls=search.controls + 1)
        else:
            set_aside = search.set_aside | {str(group[0]): failure}
            search = replace(search, groups=rest, controls=0, set_aside=set_aside)
        return replace(self, part=self.part + 1, search=search)


def _after_a_miss(search: Search) -> Search:
    group, *rest = search.groups
    misses = None if search.misses is None else search.misses + 1
    control = [_CONTROL] if misses and (misses >= _MISSES_BEFORE_CONTROL or len(group) == 1) else []
    if len(group) > 1:
        return replace(search, groups=[*control, *_halves(group), *rest], misses=misses)
    set_aside = search.set_aside | {str(group[0]): search.shortfall}
    return replace(search, groups=[*control, *rest], set_aside=set_aside, misses=misses)


def _halves(group: list[int]) -> list[list[int]]:
    return [group[: len(group) // 2], group[len(group) // 2 :]]
