"""What keeps a browser safe: the session's cookie, the same-origin check and response headers."""

from fastapi import Request
from starlette.datastructures import MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from procuregraph_gateway.problems import Problem

_HEADERS = {
    # Trusted Types with no policy make the browser refuse any string that would be read as markup.
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
        "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
        "require-trusted-types-for 'script'; trusted-types 'none'"
    ),
    "Cache-Control": "no-store",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


def cookie_name(request: Request) -> str:
    """Browsers share cookies among a host's ports, and the two local stacks differ only in port."""
    port = request.headers.get("Host", "").rpartition(":")[2]
    return f"procuregraph_{port}" if port.isascii() and port.isdecimal() else "procuregraph"


def check_same_origin(request: Request) -> None:
    """SameSite is not enough, since a page on another port of this host is the same site."""
    headers = request.headers
    if "Sec-Fetch-Site" in headers:
        same = headers["Sec-Fetch-Site"] == "same-origin"
    else:
        same = headers.get("Origin", "").partition("://")[2] == headers.get("Host")
    if not same:
        detail = "Only the console's own pages can use a session. Programs send a bearer key."
        raise Problem(403, "cross_origin", detail)


class SafeHeaders:
    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        await self.app(scope, receive, with_headers)
