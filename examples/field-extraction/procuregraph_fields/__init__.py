"""Field extraction: a row's answer is one value from its text, such as an order number."""

import re
import unicodedata

from procuregraph_shared.graders import Grader


class Fields(Grader):
    def accept(self, answer: str) -> str | None:
        return answer.strip().strip("\"'") or None

    def is_right(self, answer: str, known: str) -> bool:
        """Case, spacing and punctuation do not matter, so "#AB-1042" is "ab 1042"."""
        return _parts(answer) == _parts(known)


def _parts(value: str) -> list[str]:
    # A decimal point or a minus sign is part of its number: 1.50 is not 150, and -5 is not 5.
    number, word = r"(?:(?<!\w)-)?\d+(?:[.,]\d+)*", r"[^\W\d_]+"
    return re.findall(f"{number}|{word}", unicodedata.normalize("NFKC", value).casefold())
