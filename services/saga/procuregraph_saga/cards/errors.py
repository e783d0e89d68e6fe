"""Every call to an issuer or a merchant fails in one of two ways: `Refused` or `Unknown`."""

import functools
from collections.abc import Awaitable, Callable, Coroutine
from typing import Any, ParamSpec, TypeVar

from procuregraph_shared.runtime.telemetry import call_span, mark_failed

from .redaction import without_long_numbers

P = ParamSpec("P")
T = TypeVar("T")


class CardError(Exception):
    """`code` is a stable word of our own. The text is for people, and is safe to log."""

    def __init__(self, code: str, detail: str) -> None:
        self.code = code
        self.detail = without_long_numbers(detail)[:300]
        super().__init__(self.code, self.detail)

    def __str__(self) -> str:
        return f"{self.code}: {self.detail}"


class Refused(CardError):
    """This request was turned down for certain. An earlier attempt may still have taken effect."""


class Unknown(CardError):
    """The request may or may not have taken effect. Repeat it, or ask what happened."""


def error_for_status(status: int, detail: str) -> CardError:
    # 408, 409 and 429 can all mean that an earlier copy of the request is still running.
    if not 400 <= status < 500 or status in (408, 409, 429):
        return Unknown("unavailable", detail)
    codes = {401: "unauthorized", 403: "forbidden", 404: "not_found"}
    return Refused(codes.get(status, "rejected"), detail)


def no_answer(error: Exception) -> CardError:
    # Only the type is kept: a parser's message quotes its input.
    return Unknown("no_answer", f"no usable answer came ({type(error).__name__})")


def sealed(
    translate: Callable[[Exception], CardError] = no_answer,
) -> Callable[[Callable[P, Awaitable[T]]], Callable[P, Coroutine[Any, Any, T]]]:
    """Let only a fresh `CardError` out of a method, and trace the call.

    The original exception, its chain and its frames hold requests and replies, and so card
    numbers. `raise ... from None` would merely hide them, so the raise is outside the handler.
    """

    def seal(method: Callable[P, Awaitable[T]]) -> Callable[P, Coroutine[Any, Any, T]]:
        @functools.wraps(method)
        async def call(*args: P.args, **kwargs: P.kwargs) -> T:
            with call_span(f"card {method.__qualname__}", {"rail": "card"}) as span:
                try:
                    return await method(*args, **kwargs)
                except CardError as error:
                    failure = type(error)(error.code, error.detail)
                except Exception as error:
                    failure = translate(error)
                mark_failed(span, failure.code)
            raise failure

        return call

    return seal
