"""Points at the words of a brief that state each term. It has no field for a number."""

from procuregraph_prompts.role import Answer, Line, Role, is_quoted
from procuregraph_shared.contracts.base import Contract


class FreeBrief(Contract):
    brief: str


class Quotes(Answer):
    budget: Line | None
    quality: Line | None
    deadline: Line | None


def _are_verbatim(question: FreeBrief, quotes: Quotes) -> bool:
    return all(is_quoted(quote, question.brief) for quote in quotes.model_dump().values())


MANDATE_COMPILER = Role("mandate_compiler", Quotes, 200, _are_verbatim)
