"""The graded rows that a mission got wrong."""

from typing import Literal

from procuregraph.models import DominantText, Model


class Mistake(Model):
    text: str
    expected: str
    given: str | None
    providers: list[str]
    role: Literal["check", "audition"]
    key_in_doubt: bool
    """Several providers gave this answer and none gave another, so the key may be wrong."""


class LabelRecord(Model):
    label: str
    n: int
    correct: int
    given_wrongly: int


class Mistakes(Model):
    graded: int
    graded_in: Literal["check", "audition"]
    provider: str | None
    labels: list[LabelRecord]
    mistakes: list[Mistake]
    dominant_texts: list[DominantText]
