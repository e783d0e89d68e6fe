"""A grader defines a kind of work: what counts as an answer, and when one is right."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import cache

from procuregraph_shared import plugins
from procuregraph_shared.domain.tallies import Tally, cells_of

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


class _Guarded(Grader):
    """A provider chooses the answers, so it must not be able to stall a mission with one."""

    def __init__(self, plugin: Grader) -> None:
        self.plugin, self.closed = plugin, plugin.closed

    def accept(self, answer: str) -> str | None:
        with suppress(Exception):
            return self.plugin.accept(answer)
        return None

    def is_right(self, answer: str, known: str) -> bool:
        with suppress(Exception):
            return bool(self.plugin.is_right(answer, known))
        return False


@cache
def grader_for(work: str) -> Grader:
    return Labels() if work == LABELS else _Guarded(plugins.load("graders")[work]())


def tally_of(
    work: str, graded: Iterable[tuple[str | None, str]], keeps: Callable[[str | None], bool]
) -> Tally:
    """`graded` holds a provider's answer and the known one. No answer is a wrong one.

    Cells are kept for the labels that `keeps` names, and never for free text, which is the user's.
    """
    grader, rows = grader_for(work), Counter[tuple[str, str | None]]()
    n = correct = 0
    for answer, known in graded:
        is_right = answer is not None and grader.is_right(answer, known)
        n, correct = n + 1, correct + is_right
        if grader.closed and (keeps(known) or (answer and keeps(answer))):
            rows[known, known if is_right else answer] += 1
    return Tally(n=n, correct=correct, cells=cells_of(rows))


def count_right(work: str, graded: Iterable[tuple[str | None, str]]) -> int:
    return tally_of(work, graded, lambda _: False).correct
