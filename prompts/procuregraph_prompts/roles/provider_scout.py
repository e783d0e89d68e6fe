"""Reads a provider's documentation. It has no field for a price, a payee or an address."""

import re
from typing import Literal

from procuregraph_prompts.role import Answer, Line, Role, figures, is_quoted
from procuregraph_shared.contracts.base import Contract

DOCS_CHARS_MAX = 8000


class Documentation(Contract):
    documentation: str


class Capabilities(Answer):
    work: Literal["labels_text", "something_else", "unclear"]
    batch_limit_quote: Line | None

    @property
    def max_batch(self) -> int | None:
        """The one whole number in the quote."""
        match figures(self.batch_limit_quote or ""):
            case [figure] if re.fullmatch(r"[1-9][0-9]{0,5}|[1-9][0-9]{0,2},[0-9]{3}", figure):
                return int(figure.replace(",", ""))
        return None


def _is_grounded(question: Documentation, found: Capabilities) -> bool:
    quote = found.batch_limit_quote
    return quote is None or (is_quoted(quote, question.documentation) and bool(found.max_batch))


PROVIDER_SCOUT = Role("provider_scout", Capabilities, 150, _is_grounded)
