"""Fetches lists of models and of sellers. No row and no key goes with these requests."""

import asyncio
import ssl
from collections.abc import AsyncIterator
from functools import cache
from typing import Any

import httpx
import orjson

from procuregraph_shared.contracts.catalogue import CHAT_PATH, Bazaar
from procuregraph_shared.contracts.shapes import find
from procuregraph_shared.models.listings import read_model_list
from procuregraph_shared.runtime.guard import NotPublic, public_client, read_at_most

REPLY_BYTES_MAX = 8 * 2**20
REPLY_SECONDS = 15
BAZAAR_SECONDS = 45
PAGE_SIZE = 100
PAGES_MAX = 200


class NoList(Exception):
    """Its text says why, in our own words."""


async def model_list(chat_url: str, public_only: bool) -> dict[str, Any]:
    url = httpx.URL(chat_url)
    async with _client(public_only) as http:
        body = await _get(http, url.copy_with(path=url.path.removesuffix(CHAT_PATH) + "/models"))
    if (models := read_model_list(body)) is None:
        raise NoList("it sent no list of models")
    return models


async def page_or_none(public_only: bool, url: httpx.URL) -> bytes | None:
    async with _client(public_only) as http:
        try:
            return await _get(http, url)
        except NoList:
            return None


async def listings(bazaar: Bazaar) -> AsyncIterator[list[object]]:
    """A page at a time."""
    base, route = httpx.URL(bazaar.url), "/discovery/resources"
    url = base.copy_with(path=base.path.rstrip("/").removesuffix(route) + route)
    clock = asyncio.get_running_loop().time
    offset, give_up_at = 0, clock() + BAZAAR_SECONDS
    async with _client(not bazaar.trusts(bazaar.url)) as http:
        for _ in range(PAGES_MAX):
            query = {"type": "http", "limit": str(PAGE_SIZE), "offset": str(offset)}
            try:
                page = orjson.loads(await _get(http, url.copy_merge_params(query)))
            except orjson.JSONDecodeError:
                page = None
            items, total = find(page, "/items"), find(page, "/pagination/total")
            if not isinstance(items, list):
                raise NoList("it sent no list of resources")
            yield items[:PAGE_SIZE]
            offset += len(items[:PAGE_SIZE])
            if not items or (type(total) is int and offset >= total):
                return
            if clock() > give_up_at:
                break
    raise NoList("it is too long or too slow to read to the end")


async def _get(http: httpx.AsyncClient, url: httpx.URL) -> bytes:
    try:
        async with (
            asyncio.timeout(REPLY_SECONDS),
            http.stream("GET", url, headers={"Accept-Encoding": "identity"}) as response,
        ):
            if response.status_code != 200:
                raise NoList(f"it answered with status {response.status_code}")
            body = await read_at_most(response, REPLY_BYTES_MAX)
    except NotPublic:
        raise NoList("it is not at a public HTTPS address") from None
    except (httpx.HTTPError, TimeoutError):
        raise NoList("it did not answer") from None
    if body is None:
        raise NoList("its reply is too large")
    return body


def _client(public_only: bool) -> httpx.AsyncClient:
    return public_client(_tls()) if public_only else httpx.AsyncClient(verify=_tls(), timeout=None)


@cache
def _tls() -> ssl.SSLContext:
    return httpx.create_ssl_context()
