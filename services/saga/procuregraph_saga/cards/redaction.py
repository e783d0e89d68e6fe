"""Keeps card numbers out of text that may be stored or logged."""

import logging
import re

REMOVED = "[card number removed]"

_GAP = r"[ ._-]?"
_ANY_NUMBER = re.compile(rf"\d(?:{_GAP}\d){{12,}}")
_CVC_FIELD = re.compile(r'(?i)("cv[cv]2?\\?"\s*:\s*\\?"?)\d{3,4}')


def without_card(text: str, last4: str) -> str:
    """Remove one card from a merchant's text, and leave other long numbers, such as ids, alone.

    The last four digits are enough, so this works after a restart without fetching secrets.
    """
    number = rf"(?:\d{_GAP}){{9,15}}{_GAP.join(map(re.escape, last4))}"
    return _CVC_FIELD.sub(r"\1***", re.sub(number, REMOVED, text))


def without_long_numbers(text: str) -> str:
    return _ANY_NUMBER.sub(REMOVED, text)


def redact_logs(*logger_names: str) -> None:
    """Filter libraries' loggers. A filter is not inherited, so name the very logger they use."""
    for name in logger_names:
        logging.getLogger(name).addFilter(_redact)


def _redact(record: logging.LogRecord) -> bool:
    text = record.getMessage()
    if record.exc_info:
        text += "\n" + logging.Formatter().formatException(record.exc_info)
    record.msg, record.args, record.exc_info = without_long_numbers(text), (), None
    return True


# These log a reply's status line and headers, where a merchant could echo the number.
redact_logs("httpx", "httpcore.http11", "httpcore.http2")
