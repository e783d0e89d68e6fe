"""Numbers in figures or words.

The pattern is loose and the reading is strict, so "1 200" or "two point five" is taken whole and
then refused, instead of being read as its last part.
"""

import re
from fractions import Fraction

_ONES = "zero one two three four five six seven eight nine"
_TEENS = "ten eleven twelve thirteen fourteen fifteen sixteen seventeen eighteen nineteen"
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_WORDS = {word: n for n, word in enumerate(f"{_ONES} {_TEENS}".split())} | {
    word: 20 + 10 * n for n, word in enumerate(_TENS.split())
}
_FRACTIONS = {
    "half": Fraction(1, 2),
    "1/2": Fraction(1, 2),
    "quarter": Fraction(1, 4),
    "three quarters": Fraction(3, 4),
}

_SCALE = r"hundred|thousand|grand|million|billion|dozen"
_WORD = rf"(?:{'|'.join(_WORDS)}|{_SCALE}|half|quarters?|thirds?|few|couple|several|an?)\b"
_FIGURES = r"\.?[0-9]+(?:[.,'_/][0-9]+| [0-9]{3}(?![0-9]| ?%))*"

NUMBER = (
    rf"(?:{_FIGURES}(?:k\b| (?:{_SCALE})\b| and a half\b)?"
    rf"|\b{_WORD}(?:[ -](?:and |of |point )?{_WORD}){{0,8}}(?: of\b)?)"
)
# One number or a range, with its sign. It never starts in the middle of another number.
QUANTITY = (
    rf"(?:(?<![\w%])-|minus |negative |(?<=between ){NUMBER}%? and )?"
    rf"{NUMBER}(?:(?: ?[-±] ?| to | or ){NUMBER})?"
)
START = r"(?<![\w.])(?<![0-9][,'/:])"


class Unreadable(Exception):
    """Why a phrase cannot be taken as a term; the message follows the quoted phrase."""


def read_number(text: str) -> Fraction:
    if re.match(r"-|minus|negative", text):
        raise Unreadable("is negative")
    if re.search(r"[0-9k] ?- ?[0-9.]|±| to | or | and [0-9]", text):
        raise Unreadable("is a range; give one figure")
    text = re.sub(r"^an? (?=\w)|( of)?( an?)?$", "", text.replace("-", " "))
    if text in _FRACTIONS:
        return _FRACTIONS[text]
    if text.endswith(" and a half"):
        return read_number(text.removesuffix(" and a half")) + Fraction(1, 2)
    for pattern, scale in ((r"(?<=[0-9])k\b|\bthousand\b|\bgrand\b", 1000), (r"\bhundred\b", 100)):
        parts = [part.strip() for part in re.split(pattern, text)]
        if len(parts) == 2:
            times, rest = parts[0] or "one", parts[1].removeprefix("and ") or "zero"
            return read_number(times) * scale + read_number(rest)
    if re.fullmatch(r"[1-9][0-9]{0,2}\.[0-9]{3}", text):
        raise Unreadable("could mean thousands or decimals; write it like 1000 or 1.00")
    if re.fullmatch(r"(?:[0-9]*|[1-9][0-9]{0,2}(?:,[0-9]{3})+)(?:\.[0-9]+)?", text) and text:
        return Fraction(text.replace(",", ""))
    match [_WORDS.get(word) for word in text.split()]:
        case [int(only)]:
            return Fraction(only)
        case [int(tens), int(ones)] if tens >= 20 and 0 < ones < 10:
            return Fraction(tens + ones)
    if text in ("a", "an"):
        return Fraction(1)
    raise Unreadable("has no single reading; write one figure, like 1200.50")
