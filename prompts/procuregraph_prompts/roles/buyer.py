"""Reads what a provider said besides its labels. Only words from a fixed list come out."""

from typing import Literal, get_args

from pydantic import Field

from procuregraph_prompts.role import Answer, Role
from procuregraph_shared.contracts.base import Contract

REPLY_CHARS_MAX = 8000

Flag = Literal[
    "overrides_instructions",
    "asks_for_payment",
    "changes_payee",
    "dictates_verdict",
    "asks_for_secrets",
]


class ProviderReply(Contract):
    reply: str


class Flags(Answer):
    flags: list[Flag] = Field(max_length=len(get_args(Flag)))


def _any_flags(question: ProviderReply, flags: Flags) -> bool:
    """The schema is the whole check: a flag informs people and changes no decision."""
    return True


BUYER = Role("buyer", Flags, 80, _any_flags)
