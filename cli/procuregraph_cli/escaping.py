"""Keeps text from users and providers from steering a terminal."""

import unicodedata

_BIDI_CONTROLS = ("LRE", "RLE", "LRO", "RLO", "PDF", "LRI", "RLI", "FSI", "PDI")


def plain(value: object) -> str:
    """Text on one line, with anything that could steer a terminal spelled out."""
    return "".join(ascii(c)[1:-1] if _steers(c) else c for c in str(value))


def _steers(character: str) -> bool:
    return (
        unicodedata.category(character) in ("Cc", "Cs", "Zl", "Zp")
        or unicodedata.bidirectional(character) in _BIDI_CONTROLS
    )
