"""The file that a provider is tested on, so that no user's row is needed."""

from itertools import product

SENTENCE = "Say whether each review is positive or negative"

_THINGS = ("kettle", "lamp", "chair", "radio", "teapot")
_OPINIONS = {
    "positive": ("is excellent", "works perfectly", "is a delight", "was a great buy"),
    "negative": ("is terrible", "broke at once", "is useless", "was a waste of money"),
}


def made_up_file() -> bytes:
    """Forty known rows, the least that a key may have, which make one audition of twenty."""
    known = [
        f"The {thing} {opinion}.,{label}"
        for label, opinions in _OPINIONS.items()
        for thing, opinion in product(_THINGS, opinions)
    ]
    return "\n".join(["text,label", *known, "The clock is excellent.,", ""]).encode()
