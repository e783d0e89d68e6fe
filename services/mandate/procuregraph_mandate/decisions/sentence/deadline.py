"""Deadlines in a sentence. Only a length of time is read: a clock time would need a time zone."""

import math
import re
from collections.abc import Iterator
from fractions import Fraction
from functools import partial

from .numbers import NUMBER, QUANTITY, START, Unreadable, read_number
from .phrases import Context, Phrase, Vocabulary

MAX_DEADLINE_SECONDS = 365 * 86_400

_SECONDS = {"s": 1, "m": 60, "h": 3_600, "d": 86_400, "w": 604_800}
_VAGUE = r"(?:business|working|work) (?:days?|hours?)|months?|years?"
_UNIT = rf"(?:{_VAGUE}|sec(?:ond)?s?|min(?:ute)?s?|h(?:ou)?rs?|days?|weeks?|[smhdw])(?![a-z'])"
_PART = re.compile(rf"(?:and )?({QUANTITY})[ -]?({_UNIT})( and a half)?")
_DURATION = re.compile(
    rf"{START}(?!(?:19|20)[0-9]0s)"
    rf"(?:{QUANTITY}|(?<=within )the|(?<=the next ))(?:(?<=[0-9 ])|[ -]){_UNIT}"
    rf"(?:(?: and | |, (?=[0-9]+ min))?{NUMBER}[ -]?{_UNIT}){{0,3}}"
    r"(?: and a half| ?[0-9]{2}(?= *(?:$|[,;]|\.(?![0-9]))))?"
)

_DAY = r"(?:(?:mon|tues|wednes|thurs|fri|satur|sun)day|mon|tues?|wed|thu(?:rs)?|fri)"
_MONTH = (
    r"(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
    r"|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)"
)
_SOON = r"today|tonight|tomorrow|overnight|eod|eow|cob|this (?:morning|afternoon|evening)"
_MOMENT = (
    rf"(?:{_SOON}|(?:next |this )?{_DAY}|noon|midnight|lunch(?:time)?|christmas"
    r"|(?:the )?(?:morning|weekend)"
    r"|(?:next|this) (?:week|month)|(?:the )?(?:end|close) of (?:the )?\w+"
    r"|[0-9]{1,2}(?::[0-9]{2})? ?(?:[ap]m|[ap]\.m|o'clock)|[0-9]{1,2}:[0-9]{2}"
    rf"|[0-9]{{4}}-[0-9]{{2}}-[0-9]{{2}}|[0-9]{{1,2}}/[0-9]{{1,2}}(?:/[0-9]+)?"
    rf"|{_MONTH}(?: [0-9]{{1,2}}(?:st|nd|rd|th)?)?|[0-9]{{1,2}}(?:st|nd|rd|th)? {_MONTH}"
    r"|the [0-9]{1,2}(?:st|nd|rd|th))(?![\w'])"
)
_CLOCK = re.compile(
    rf"\b(?:(?:by|before|until|due(?: by| on)?|no later than|deadline(?: is| of|:)?) "
    rf"|(?P<on>on|at) (?={_DAY}|[0-9]+ ?[ap]m)|(?={_SOON})){_MOMENT}(?: (?:at )?{_MOMENT})*"
)

# A clause that is plainly about time, though none of the patterns above can read it.
_OTHER_TIME = re.compile(
    rf"(?<=[,;\0] )(?:within (?:[0-9]|an? )[^,;.\0]*"
    rf"|(?:in|by) [0-9]{{1,2}}(?::[0-9]{{2}})?|{_MOMENT})"
    r"(?=[,;.\0]|$)"
)

_FINISH = r"deadline|time limit|turnaround|done|finish(?:ed)?|complete|ready|results|tak(?:e|ing)"
_WORDS = Vocabulary(
    lead=rf"{_FINISH}|in|inside|next|due|back|deliver|get (?:it|them)|need (?:it|them)",
    tail=r"deadline|time limit|turnaround|from now|at the latest",
)
# "Tickets closed within 2 hours" and "tickets from today" choose rows.
_DESCRIBES_ROWS = re.compile(
    r"\b(?:(?!labell?ed|classified|tagged|need|completed|delivered|returned)\w{2,}ed"
    r"|sent|made|paid|written|from|since|of|that|which|who|(?:that|which|who|whether) [\w ]+) $"
)
_PAST = re.compile(r"\b(?:last|past|previous|first|than|every|from|since|after|per) $")


def find_deadlines(text: str) -> list[Phrase]:
    phrases = [*_durations(text), *_clock_times(text)]
    return phrases + [
        Phrase(*other.span(), None, "is not a length of time; write it like 'within 2 hours'")
        for other in _OTHER_TIME.finditer(text)
        if not any(phrase.start < other.end() and other.start() < phrase.end for phrase in phrases)
    ]


def _durations(text: str) -> Iterator[Phrase]:
    for duration in _DURATION.finditer(text):
        context = _WORDS.around(text, *duration.span())
        introduced = context.says("in|inside|within") or context.bound == "upper"
        stands_alone = context.opens and context.closes
        if context.says(_FINISH) or stands_alone:
            clear = True
        elif not introduced and text[: context.start].endswith((", ", "; ")):
            clear = False
        elif not introduced or _PAST.search(text, 0, context.start) or duration[0] == "a second":
            continue
        else:
            clear = context.opens or (context.closes and context.says("in|inside|within"))
            clear &= not _DESCRIBES_ROWS.search(text, max(0, context.start - 60), context.start)
        yield context.phrase(partial(_read, duration[0], context), doubtful=not clear)


def _clock_times(text: str) -> Iterator[Phrase]:
    for clock in _CLOCK.finditer(text):
        context = _WORDS.around(text, *clock.span())
        describes_rows = _DESCRIBES_ROWS.search(text, max(0, clock.start() - 60), clock.start())
        if context.opens or context.says(_FINISH) or not (describes_rows or clock["on"]):
            problem = "is a time on the clock; give a length of time, like 'within 2 hours'"
            yield Phrase(context.start, context.end, None, problem)


def _read(duration: str, context: Context) -> int:
    if context.bound in ("lower", "both"):
        raise Unreadable("sets no upper limit on the time")
    if context.says("between"):
        raise Unreadable("is a range; give one figure")
    if re.search(_VAGUE, duration):
        raise Unreadable("has no fixed length; give hours or days")
    if re.fullmatch(_UNIT, duration) or duration.startswith("the "):
        duration = "1 " + duration.removeprefix("the ")
    if _PART.sub("", duration).strip(", "):
        raise Unreadable("has no single reading; write it like 1h30m")
    seconds = sum(
        (read_number(number) + Fraction(bool(half), 2)) * _SECONDS[unit[0]]
        for number, unit, half in _PART.findall(duration)
    )
    return check_deadline(math.floor(seconds))


def check_deadline(seconds: int) -> int:
    if seconds <= 0:
        raise Unreadable("leaves no time")
    if seconds > MAX_DEADLINE_SECONDS:
        raise Unreadable("is more than a year")
    return seconds
