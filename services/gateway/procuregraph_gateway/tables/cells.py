"""When two cells say the same thing."""

import json
import math
import re
import unicodedata

from procuregraph_shared.domain.grading import label_key

# PostgreSQL stores neither NUL nor half of a surrogate pair.
_UNSTORABLE = re.compile(r"[\x00\ufeff\ud800-\udfff]")


def tidy(cell: str) -> str:
    """The one spelling under which a text is compared, stored and sent."""
    if not cell.isprintable():
        cell = _UNSTORABLE.sub(" ", cell)
    return unicodedata.normalize("NFC", " ".join(cell.split()))


def name_key(name: str) -> str:
    """Column and sheet names match whatever their case, spacing or underscores."""
    return label_key(tidy(name).replace("_", " "))


def label_identity(label: str) -> str:
    # A column of whole numbers with gaps is commonly exported as 1.0, 2.0.
    return re.sub(r"^(-?[0-9]+)\.0+$", r"\1", label_key(label))


def as_text(value: object) -> str:
    """A typed value as it would stand in a CSV file."""
    match value:
        case str():
            return value
        case None:
            return ""
        case float() if math.isnan(value):
            return ""
        case float() if value.is_integer():
            return str(int(value))
        case bool() | list() | dict():
            return json.dumps(value, ensure_ascii=False)
    return str(value)
