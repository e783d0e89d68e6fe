"""The workload's labels, as a sentence or a flag may spell them."""

import difflib
import re
from collections import defaultdict
from collections.abc import Sequence

from .numbers import Unreadable
from .phrases import plain

QUOTES = "\"'`\u2018\u201c\u201d\u00ab\u00bb"
FREE_TEXT = "is not what is measured: this work has no labels, only right and wrong answers"

_SPACING = re.compile(r"[\s_]+|(?<=\w)-(?=\w)")
_SHOWN = 8


def _key(text: str) -> str:
    return _SPACING.sub(" ", plain(text)).strip(f" {QUOTES}") or text


class Labels:
    def __init__(self, names: Sequence[str]) -> None:
        self.names = names
        self._by_key: dict[str, list[str]] = defaultdict(list)
        for name in names:
            self._by_key[_key(name)].append(name)

    def pattern(self, text: str) -> str:
        """Matches the labels that occur in the text, the longest first."""
        spaced = _SPACING.sub(" ", text)
        keys = sorted((key for key in self._by_key if key in spaced), key=len, reverse=True)
        # A short label takes no plural, or "a" and "i" would match "as" and "is".
        spellings = [
            "[ _-]+".join(map(re.escape, key.split(" "))) + ("(?:e?s)?" if len(key) > 2 else "")
            for key in keys
        ]
        return rf"(?<![\w$.-])(?:{'|'.join(spellings) or '(?!)'})(?![\w+-]|\.[0-9]| ?%)"

    def spell(self, written: str) -> str:
        """The workload's own spelling. Raises `Unreadable` if it has no such label."""
        key = _key(written)
        stems = (key, key.removesuffix("s"), key.removesuffix("es"))
        alike = next((self._by_key[stem] for stem in stems if stem in self._by_key), [])
        exact = [name for name in alike if name in (written, written.strip(QUOTES))]
        match exact or alike:
            case [only]:
                return only
            case []:
                raise Unreadable(self.lacks(written))
        raise Unreadable(f"could be of {' or '.join(map(_quoted, alike))}; spell it exactly")

    def lacks(self, written: str) -> str:
        if not self.names:
            return FREE_TEXT
        close = difflib.get_close_matches(_key(written), self._by_key, n=1)
        guess = f"; did you mean {_quoted(self._by_key[close[0]][0])}?" if close else ""
        return f"names {_quoted(written.strip(QUOTES))}, which is not a label ({self}{guess})"

    def __str__(self) -> str:
        more = f" and {len(self.names) - _SHOWN:,} more" if len(self.names) > _SHOWN else ""
        return f"the labels are {', '.join(map(_quoted, self.names[:_SHOWN]))}{more}"


def _quoted(name: str) -> str:
    return f'"{name}"'
