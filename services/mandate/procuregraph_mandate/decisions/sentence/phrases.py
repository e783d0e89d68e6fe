"""A phrase is a figure together with the words on either side that say what it is."""

import re
import unicodedata
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Literal

from .numbers import Unreadable

# Stands in for a phrase that has been taken, and reads as a clause break to the next search.
GAP = "\0"

_NOT = r"(?<!or )(?<!/)(?:no|not|never)|do not|don't|can't|cannot|without"
_UPPER = (
    r"under|below|(?:less|fewer|lower|worse|cheaper) than|at (?:the )?most"
    r"|up to|max(?:imum)?\.?|within"
)
_LOWER = (
    r"over|above|(?:more|greater|higher|better|longer|later) than|exceed(?:s|ing)?|at ?least"
    r"|minimum|(?<![0-9] )min\.?"
)
_OR_LESS = r"or (?:less|fewer|lower|under|below|sooner)(?! than)|at (?:the )?most|max(?:imum)?|tops"
_OR_MORE = r"or (?:more|better|higher|above|over)(?! than)|(?:at least|minimum)(?= *(?:[,;.\0]|$))"
_LINKS = (
    r"(?:i|we)(?: have| need| can| will|'ll|'d like)?|want|ideally|preferably"
    r"|(?:it )?(?:must|should)|be"
    r"|is|of|to|at|for"
    r"|with|and|but|please|keep(?:ing)?(?: it| the)?|stay(?:ing)?|go(?:ing)?|only|just|between"
    r"|about|around|roughly|approximately|(?:an?|the|my|our)(?! (?:for|with|at|in|under|within)\b)"
)
_OPENS = re.compile(
    r"(?:^|[,;:.!?(\0%]|\s-|\b(?:right|correct(?:ly)?|accura\w+|these|this|them|it)) *$"
)
_CLOSES = re.compile(
    r" *(?:$|[,;:.!?)\0$<>≤≥0-9]|-\s|(?:and|but|with|within|in|for|under|at|by|please|if|so|while"
    r"|using|thanks|before|today|tomorrow|accuracy|quality|budget|deadline|max|no|asap"
    r"|as (?:\w+ly|soon|fast|long|well|cheap))\b)"
)
_CLAUSE_BREAK = re.compile(r"[,;:.!?(\0%]|\s-")
_CONDITION = re.compile(r"\b(?:whether|if|that|which|who|whose|where|when)\b")
_PLAIN = {"\N{EN DASH}": "-", "\N{MINUS SIGN}": "-", "\N{EM DASH}": ";", "\u2019": "'"}


def plain(text: str) -> str:
    """One character for one, so that a position in the result is a position in the text."""
    forms = (_PLAIN.get(char) or unicodedata.normalize("NFKC", char).lower() for char in text)
    return "".join(form if len(form) == 1 else char for form, char in zip(forms, text, strict=True))


@dataclass(frozen=True)
class Phrase:
    start: int
    end: int
    value: int | None
    problem: str | None
    # It may belong to the task ("the $5 fee"), so it is never taken as a term.
    doubtful: bool = False
    # Even when doubtful, it stops the sentence from being read until a flag settles the term.
    blocks: bool = False
    # The part that describes the task: "these tickets" in "90% of these tickets correctly".
    keep: slice | None = None
    # It is a target, but not for accuracy over all the rows.
    other_measure: bool = False

    def quoted(self, sentence: str) -> str:
        return f'"{sentence[self.start : self.end].strip()}"'


def without(text: str, phrases: Iterable[Phrase]) -> str:
    for phrase in phrases:
        text = text[: phrase.start] + GAP * (phrase.end - phrase.start) + text[phrase.end :]
    return text


@dataclass(frozen=True)
class Context:
    start: int
    end: int
    lead: str
    tail: str
    opens: bool  # No word of the task leads up to it.
    closes: bool  # No word of the task follows on from it.
    before: str  # What its clause says before it.

    @property
    def in_condition(self) -> bool:
        """As in "orders that cost under $50", where the figure is about the rows."""
        return _CONDITION.search(self.before) is not None

    def says(self, pattern: str) -> bool:
        return re.search(rf"(?<![a-z])(?:{pattern})(?![a-z])", self.words) is not None

    @property
    def words(self) -> str:
        return f"{self.lead} {self.tail}"

    @property
    def bound(self) -> Literal["upper", "lower", "both"] | None:
        upper, lower = self.says(f"{_UPPER}|<=?|≤"), self.says(f"{_LOWER}|>=?|≥")
        if self.says(_NOT):
            # "No more than" is an upper bound; a bare "not $20" is no figure to go by.
            upper, lower = (lower, upper) if upper or lower else (True, True)
        upper |= self.says(_OR_LESS)
        lower |= self.says(_OR_MORE) or "+" in self.tail
        return "both" if upper and lower else "upper" if upper else "lower" if lower else None

    def phrase(
        self,
        read: Callable[[], int],
        *,
        doubtful: bool = False,
        blocks: bool = False,
        keep: slice | None = None,
    ) -> Phrase:
        try:
            return Phrase(self.start, self.end, read(), None, doubtful, blocks, keep)
        except Unreadable as problem:
            return Phrase(self.start, self.end, None, str(problem), doubtful, blocks, keep)


class Vocabulary:
    """The words that may stand before and after the figure of one term."""

    def __init__(self, lead: str, tail: str) -> None:
        word = rf"(?<![\w'-])(?<!by )(?:{lead}|{_NOT}|{_UPPER}|{_LOWER}|{_LINKS})(?![a-z'])"
        self._lead = re.compile(rf"(?:{word}|[<>]=?|[≤≥~=\\])(?: *:)? *$")
        self._tail = re.compile(rf"(?:\+| *(?:{tail}|please|{_OR_LESS}|{_OR_MORE})(?![\w'-]))*")

    def around(self, text: str, start: int, end: int) -> Context:
        first = start
        # The windows keep the work linear in the length of the sentence.
        while start - first < 100 and (word := self._lead.search(text, max(0, first - 40), first)):
            first = word.start()
        tail = self._tail.match(text, end)
        last = tail.end() if tail else end
        lead = text[first:start]
        return Context(
            start=first,
            end=last,
            lead=lead,
            tail=text[end:last],
            opens=bool(_OPENS.search(text, max(0, first - 20), first))
            or lead.startswith(("and ", "but ")),
            closes=bool(_CLOSES.match(text, last)),
            before=_CLAUSE_BREAK.split(text[max(0, first - 100) : first])[-1],
        )
