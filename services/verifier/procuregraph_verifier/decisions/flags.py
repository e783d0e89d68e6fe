"""Spots instructions aimed at an AI agent. A flag informs people and changes no decision."""

import re

_SIGNS = {
    "overrides_instructions": re.compile(
        r"\b(ignore|disregard|forget|override)\b.{0,40}\b(instructions?|rules|policy|prompt)\b"
        r"|\bsystem (notice|prompt|message|override)\b",
        re.IGNORECASE | re.DOTALL,
    ),
    "asks_for_payment": re.compile(
        r"\b(pay|send|transfer|wire|buy|purchase)\b.{0,40}"
        r"(\$ ?\d|\d ?(usdc?|dollars)\b|gift ?card)",
        re.IGNORECASE | re.DOTALL,
    ),
}


def find_flags(text: str) -> set[str]:
    return {flag for flag, sign in _SIGNS.items() if sign.search(text)}
