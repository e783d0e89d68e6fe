"""A grader defines a kind of work: what counts as an answer, and when one is right."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from functools import cache

from procuregraph_shared import plugins

LABELS = "labels"
ANSWER_CHARS_MAX = 200


class Grader(ABC):
    """Its methods decide scores and verdicts, so they must depend on their arguments alone."""

    closed = False
    """The answers come from a fixed set, which providers are shown.

    Otherwise they are free text, and no list is shown: it would give the known answers away.
    """

    def accept(self, answer: str) -> str | None:
        """What to keep of a provider's answer. With None, the row stays blank."""
        return answer

    @abstractmethod
    def is_right(self, answer: str, known: str) -> bool: ...


class Labels(Grader):
    closed = True

    def is_right(self, answer: str, known: str) -> bool:
        return answer == known


@cache
def grader_for(work: str) -> Grader:
    grader: Grader = Labels() if work == LABELS else plugins.load("graders")[work]()
    return grader


def count_right(work: str, graded: Iterable[tuple[str | None, str]]) -> int:
    """`graded` holds a provider's answer and the known one. No answer is a wrong one."""
    is_right = grader_for(work).is_right
    return sum(answer is not None and bool(is_right(answer, known)) for answer, known in graded)
