"""Amounts, counts, days and models, as providers export them and spreadsheets save them again.

Each reader raises `ValueError` with the rest of a sentence that starts with the cell.
"""

import re
from collections.abc import Iterable
from contextlib import suppress
from datetime import UTC, date, datetime
from decimal import Decimal
from functools import lru_cache

_DOLLAR_SIGNS = re.compile(r"US\$|USD|\$|[\s'\u2019]", re.IGNORECASE)
_EXPONENT = r"(?:[eE][+-]?[0-9]{1,4})?"
_WITH_POINT = re.compile(rf"(?:[1-9][0-9]{{0,2}}(?:,[0-9]{{3}})+|[0-9]*)(?:\.[0-9]*)?{_EXPONENT}")
_MARKS_SWAPPED = str.maketrans(".,", ",.")
_DOLLARS_MAX = 10**9
_LOCAL_DATE = re.compile(r"([0-9]{1,2})([./-])([0-9]{1,2})\2([0-9]{4})(,? [0-9:.APM ]+)?")
_CLOCK = re.compile(r",? [0-9]{1,2}:[0-9:.APM ]+$")
_MODEL_VERSION = re.compile(r"[-@](20[0-9]{2}-?[0-9]{2}-?[0-9]{2}|latest)$")


def decimal_mark(cells: Iterable[str]) -> str | None:
    """A column's mark, from its first cell that can be read in only one way."""
    for cell in cells:
        marks = [mark for mark in ".," if _number(cell, mark) is not None]
        if len(marks) == 1:
            return marks[0]
    return None


def dollars(cell: str, mark: str | None) -> Decimal:
    amount = _number(cell, mark or ".")
    if amount is None or abs(amount) >= _DOLLARS_MAX:
        raise ValueError(f"is not an amount of US dollars. Write it like 0{mark or '.'}12.")
    if mark is None and "," in cell:
        raise ValueError("could have a decimal comma or a thousands comma. Write it with a point.")
    return amount


def _number(cell: str, mark: str) -> Decimal | None:
    text = _DOLLAR_SIGNS.sub("", cell).replace("\u2212", "-")
    text = re.sub(r"^\((.*)\)$|^(.*)-$", r"-\1\2", text)  # As accounts write a credit.
    text = text.translate(_MARKS_SWAPPED) if mark == "," else text
    if _WITH_POINT.fullmatch(text.removeprefix("-").removeprefix("+")):
        with suppress(ArithmeticError):
            return Decimal(text.replace(",", ""))
    return None


def tokens(cell: str) -> int:
    if match := re.fullmatch(r"([0-9]{1,15}|[0-9]{1,3}(?:[.,\s'][0-9]{3}){1,4})([.,]00?)?", cell):
        return int(re.sub("[^0-9]", "", match[1]))
    raise ValueError("is not a count of tokens. Write it as a whole number.")


@lru_cache(maxsize=1024)
def day(cell: str) -> date:
    """In UTC, which is also what a time without a zone is taken to be in."""
    if unix := re.fullmatch(r"([0-9]{10})(?:[0-9]{3}|[.,][0-9]+)?", cell):
        return datetime.fromtimestamp(int(unix[1]), UTC).date()
    text = re.sub(r"^([0-9]{4})/([0-9]{2})/", r"\1-\2-", cell.removesuffix("UTC").strip())
    if local := _LOCAL_DATE.fullmatch(text):
        first, second = int(local[1]), int(local[3])
        if local[2] != "." and first != second and max(first, second) <= 12:
            raise ValueError("could start with the day or the month. Write it like 2026-12-01.")
        month, number = (first, second) if second > 12 else (second, first)
        text = f"{local[4]}-{month:02}-{number:02}"
    for form in ("%d %b %Y", "%b %d, %Y", "%d %B %Y", "%B %d, %Y"):
        if text[:4].isdigit():
            break
        with suppress(ValueError):
            text = f"{datetime.strptime(_CLOCK.sub('', text), form).replace(tzinfo=UTC):%Y-%m-%d}"
    with suppress(ValueError):
        moment = datetime.fromisoformat(text)
        if 2000 <= moment.year < 3000:
            return (moment.astimezone(UTC) if moment.tzinfo else moment).date()
    raise ValueError("is not a date. Write it like 2026-12-01.")


@lru_cache(maxsize=1024)
def model_key(name: str) -> str:
    """One key for anthropic/claude-3.5-haiku, claude-3-5-haiku-20241022 and Claude Haiku 3.5."""
    parts = re.findall(r"[a-z0-9]+", _MODEL_VERSION.sub("", name.lower().rpartition("/")[2]))
    words = sorted(part for part in parts if not part.isdigit())
    return " ".join([*words, *filter(str.isdigit, parts)])
