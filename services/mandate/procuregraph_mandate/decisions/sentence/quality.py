"""Targets for accuracy in a sentence."""

import math
import re
from collections.abc import Iterator
from dataclasses import replace
from fractions import Fraction
from functools import partial

from .measures import UNKNOWN, Net
from .numbers import NUMBER, QUANTITY, START, Unreadable, read_number
from .phrases import Context, Phrase, Vocabulary, without

_PERCENT = r" ?(?:%|(?:percent|per cent|pct)\b)"
FIGURE = re.compile(
    rf"{START}(?:(?P<part>[0-9]+|{NUMBER})(?: (?:times )?(?:out of|in|of) (?:every )?|/)"
    rf"(?P<whole>(?!an?\b(?! (?:hundred|thousand))){NUMBER})(?![0-9]|{_PERCENT})"
    rf"|(?P<figure>{QUANTITY})(?P<percent>\+?{_PERCENT})?"
    rf"(?P<range>(?:-| ?± ?| ?\+/- ?| to | or ){NUMBER}{_PERCENT})?)(?!\w)"
)

_RIGHT = r"accura(?:cy|te|tely)|right|correct(?:ly|ness)?|quality|agreement"
_WRONG = r"error(?: rate|s)?|wrong(?:ly)?|mistakes?|incorrect(?:ly)?|inaccura\w+|mislabell?ed"
_OTHER = r"(?:macro[ -])?f1(?:[ -]score)?|precision|recall|auc|kappa|confiden(?:ce|t)"
_PER_LABEL = r"(?:per|(?:for|on|in) (?:each|every)) (?:class|label|category)"
_MEASURE = f"{_RIGHT}|{_WRONG}|{_OTHER}"
_ROWS = r"(?:(?:the|these|those|them|my|our|all)\b ?)?(?:[\w-]+ ){0,3}?"
_VERB = r"(?:(?:must|should|may|can|to|are|is|be|labell?ed|classified) )*"
AIMING = (
    r"target(?:ing)?|get(?:ting)?|reach(?:ing)?|achiev(?:e|ing)|aim(?:ing)?"
    r"|need(?:s|ing)?|allow(?:ing)?|(?:make sure|ensure)(?: that)?|being|level|score"
)
_WORDS = Vocabulary(
    lead=rf"{_MEASURE}|{AIMING}",
    tail=rf"of the time|(?:of {_ROWS})?{_VERB}(?:{_MEASURE})|target|{_PER_LABEL}",
)
_SHARE = re.compile(r" of(?: [\w-]+)")
_PART_OF_ROWS = re.compile(r"\b(?:half|a third|a quarter) of (?:these|them|the \w+)")
_ONLY_PART = "asks for part of the rows, but every blank row is labelled; cut the file instead"
# In "classify each error at 90%" and "as left or right with 90%", the measure is the task's word.
_TASK_WORD = re.compile(rf"(?:(?:the|an?|is) )?(?!accuracy|error rate)(?:{_MEASURE})\b")
_OBJECT = re.compile(rf" of (?!the time)(.+?) {_VERB}(?:{_MEASURE})")


def find_qualities(text: str, net: Net) -> Iterator[Phrase]:
    """Figures that turn out to be of another measure come too, marked as such."""
    for part in _PART_OF_ROWS.finditer(text):
        yield Phrase(*part.span(), None, _ONLY_PART, doubtful=True, blocks=True)
    taken, rest = 0, text
    for figure in FIGURE.finditer(text):
        # An earlier phrase keeps its words: "90% right" lends no "right" to the next figure.
        context = _WORDS.around("\0" * taken + text[taken:], *figure.span())
        if not context.opens and (word := _TASK_WORD.match(text, context.start, figure.start())):
            context = _WORDS.around("x" * word.end() + text[word.end() :], *figure.span())
        phrase = _phrase(text, figure, context) if figure.start() >= taken else None
        if phrase:
            if context.says(f"{_OTHER}|{_PER_LABEL}"):
                phrase = replace(
                    phrase, value=None, problem=UNKNOWN, other_measure=not phrase.doubtful
                )
            else:
                named = context.says(f"{_MEASURE}|of the time")
                phrase = net.check(rest, phrase, context, named=named)
            if not phrase.doubtful:
                rest = without(rest, [phrase])
            taken = phrase.end
            yield phrase


def _phrase(text: str, figure: re.Match[str], context: Context) -> Phrase | None:
    named = context.says(f"{_MEASURE}|of the time")
    read = partial(_read, figure, context)
    if figure["percent"] and not named and (share := _SHARE.match(text, context.end)):
        value = context.phrase(read).value
        return Phrase(context.start, share.end(), value, _ONLY_PART, doubtful=True, blocks=True)
    may_be_term = context.closes and not context.in_condition
    if figure["percent"]:
        introduced = context.opens or re.match("at |to |with |target|≥|>=", context.lead)
        clear = named or bool(introduced and may_be_term)
    elif figure["whole"] or re.fullmatch(r"[01]?\.[0-9]+", figure["figure"]):
        introduced = context.opens or re.match("at |with |target", context.lead)
        clear = named or bool(introduced and may_be_term)
    elif figure["figure"] in ("a", "an") or not context.closes:
        return None
    elif re.search(_MEASURE, context.lead) or (named and context.bound):
        # A whole number by a word such as "quality" is as likely a scale or a count of rows.
        clear = context.opens or context.says("accuracy")
    else:
        return None
    rows = None if context.opens else _OBJECT.match(text, figure.end(), context.end)
    return context.phrase(read, doubtful=not clear, keep=slice(*rows.span(1)) if rows else None)


def read_share(figure: re.Match[str], context: Context) -> Fraction:
    if figure["range"] or context.says("between"):
        raise Unreadable("is a range; give one figure")
    if figure["whole"]:
        whole = read_number(figure["whole"])
        share = read_number(figure["part"]) / whole if whole else whole
    elif figure["percent"]:
        share = read_number(figure["figure"]) / 100
    else:
        share = read_number(figure["figure"])
        if not re.fullmatch(r"[01]?\.[0-9]+", figure["figure"]):
            raise Unreadable("has no unit; write it like 90% or 0.9")
    return share


def _read(figure: re.Match[str], context: Context) -> int:
    share = read_share(figure, context)
    counts_errors = context.says(_WRONG)
    if counts_errors and context.says(_RIGHT):
        raise Unreadable("could count right rows or wrong ones")
    if context.bound in ("both", "lower" if counts_errors else "upper"):
        raise Unreadable("sets no lower limit on quality")
    # "0.9%" is a slip for 0.9, and a bare "5%" is as likely the errors allowed.
    if not counts_errors and 0 < 100 * share < (1 if context.says(_RIGHT) else 50):
        raise Unreadable("is too low to be the share of right rows; write it like '90% right'")
    # Rounding up never accepts less than was asked for.
    return check_quality(math.ceil((1 - share if counts_errors else share) * 10_000))


def check_quality(quality_bp: int) -> int:
    if quality_bp > 10_000:
        raise Unreadable("is over 100%")
    if quality_bp <= 0:
        raise Unreadable("asks for no right rows; quality must be above 0%")
    return quality_bp
