"""Reads the budget, quality target and deadline out of a sentence, with no model.

Each term has a module that finds its phrases. A term is settled by its flag, or by clear phrases
that agree; anything else is refused by name. What is left of the sentence is the task.
"""

import re
import unicodedata
from collections.abc import Callable, Iterable
from dataclasses import dataclass

from procuregraph_shared.domain.money import Micros

from .budget import check_budget, find_bare_budgets, find_budgets
from .deadline import check_deadline, find_deadlines
from .numbers import Unreadable
from .phrases import GAP, Phrase
from .quality import check_quality, find_qualities

MAX_SENTENCE_CHARS = 2_000


@dataclass(frozen=True)
class Terms:
    task: str
    budget: Micros
    quality_bp: int
    deadline_seconds: int | None


class Unclear(ValueError):
    """The message has one line for each thing that is missing or ambiguous."""


@dataclass(frozen=True)
class _Term:
    name: str
    example: str | None  # None when the term may be left out.
    check: Callable[[int], int]


_BUDGET = _Term("budget", "'under $20'", check_budget)
_QUALITY = _Term("quality", "'at least 90% right'", check_quality)
_DEADLINE = _Term("deadline", None, check_deadline)

_UNPRINTABLE = re.compile(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff]")
# A shell turns "under $5 at 90%" into "under  at 90%", and only the two spaces show it.
_DROPPED_AMOUNT = re.compile(r"\b(under|budget of|up to)  (?=(?:at|with|within|in|and) )")
_PLAIN = {"\N{EN DASH}": "-", "\N{MINUS SIGN}": "-", "\N{EM DASH}": ";", "\u2019": "'"}


def read_sentence(
    sentence: str,
    *,
    budget: Micros | None = None,
    quality_bp: int | None = None,
    deadline_seconds: int | None = None,
) -> Terms:
    """Keyword values override the sentence, and settle any doubt about their term."""
    if len(sentence) > MAX_SENTENCE_CHARS:
        raise Unclear(
            f"The sentence has {len(sentence):,} characters and the limit is "
            f"{MAX_SENTENCE_CHARS:,}. Put the details in a file and pass it as --instructions."
        )
    sentence, found = find_phrases(sentence)
    budgets, qualities, deadlines = found["budget"], found["quality"], found["deadline"]

    problems: list[str] = []
    budget = _settle(_BUDGET, budget, budgets, sentence, problems)
    quality_bp = _settle(_QUALITY, quality_bp, qualities, sentence, problems)
    deadline_seconds = _settle(_DEADLINE, deadline_seconds, deadlines, sentence, problems)

    # A doubtful phrase stays in the task, unless it would give the term away.
    settled = ((budgets, budget), (qualities, quality_bp), (deadlines, deadline_seconds))
    task = _task(
        sentence,
        [p for phrases, value in settled for p in phrases if not p.doubtful or p.value == value],
    )
    if not re.search(r"\w", task):
        problems.append("The sentence names no task. Say what to do, like 'Label these tickets'.")
    if problems or budget is None or quality_bp is None:
        raise Unclear("\n".join(problems))
    return Terms(task, budget, quality_bp, deadline_seconds)


def find_phrases(sentence: str) -> tuple[str, dict[str, list[Phrase]]]:
    """The sentence with its spacing tidied, and each term's phrases in that."""
    sentence = _DROPPED_AMOUNT.sub(r"\1, ", sentence)
    sentence = " ".join(_UNPRINTABLE.sub(" ", sentence).split())
    text = "".join(map(_plain, sentence))

    budgets = list(find_budgets(text))
    text = _without(text, budgets)
    deadlines = find_deadlines(text)
    text = _without(text, deadlines)
    qualities = list(find_qualities(text))
    if all(phrase.doubtful for phrase in budgets):
        budgets += find_bare_budgets(_without(text, qualities))
    return sentence, {"budget": budgets, "quality": qualities, "deadline": deadlines}


def is_settled(name: str, phrases: list[Phrase], sentence: str) -> bool:
    term = next(term for term in (_BUDGET, _QUALITY, _DEADLINE) if term.name == name)
    problems: list[str] = []
    _settle(term, None, phrases, sentence, problems)
    return not problems


def _plain(char: str) -> str:
    """One character for one, so that a position in the result is a position in the sentence."""
    plain = _PLAIN.get(char) or unicodedata.normalize("NFKC", char).lower()
    return plain if len(plain) == 1 else char


def _without(text: str, phrases: Iterable[Phrase]) -> str:
    for phrase in phrases:
        text = text[: phrase.start] + GAP * (phrase.end - phrase.start) + text[phrase.end :]
    return text


def _settle(
    term: _Term, flag: int | None, phrases: list[Phrase], sentence: str, problems: list[str]
) -> int | None:
    if flag is not None:
        try:
            return term.check(flag)
        except Unreadable as problem:
            problems.append(f"The value of --{term.name} {problem}.")
            return None

    def quoted(phrase: Phrase) -> str:
        return f'"{sentence[phrase.start : phrase.end].strip()}"'

    if not all(phrase.doubtful for phrase in phrases):
        phrases = [phrase for phrase in phrases if phrase.blocks or not phrase.doubtful]
    readable = [phrase for phrase in phrases if phrase.problem is None]
    causes = [f"{quoted(phrase)} {phrase.problem}" for phrase in phrases if phrase.problem]
    if len({phrase.value for phrase in readable}) > 1:
        causes.append(f"{' and '.join(map(quoted, readable))} differ")
    elif readable and all(phrase.doubtful for phrase in readable):
        causes.append(f"{quoted(readable[0])} may be part of the task; set it off with a comma")

    if causes:
        listed = ". ".join(dict.fromkeys(causes))
        problems.append(f"The {term.name} is unclear: {listed}. Reword it or pass --{term.name}.")
    elif readable:
        return readable[0].value
    elif term.example:
        problems.append(f"The {term.name} is missing. Add {term.example} or pass --{term.name}.")
    return None


def _task(sentence: str, terms: list[Phrase]) -> str:
    task = _without(sentence, terms)
    for phrase in terms:
        if phrase.keep:
            task = task[: phrase.keep.start] + sentence[phrase.keep] + task[phrase.keep.stop :]
    # Neighbouring phrases go as one, with the brackets and the words that only joined them.
    joint = r"(?:[ ,;:&\u2013\u2014-]|\b(?:and|but|with|please)\b)"
    task = re.sub(rf"\0(?:\0|{joint}|\.)*\0", GAP, task, flags=re.IGNORECASE)
    task = re.sub(r"[(\[] ?\0 ?[)\]]", GAP, task)
    task = re.sub(rf"{joint}{{0,12}}\0[\0 ]*", GAP, task, flags=re.IGNORECASE)
    task = re.sub(r"^\0[ ,;:.!\u2013\u2014-]*|(?<=[.!?])\0[.!?]|\0(?=[,;:.!?)]|$)", "", task)
    return task.replace(GAP, " ").strip(" ,;:")
