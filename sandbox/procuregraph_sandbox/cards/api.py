"""What the simulated APIs share: routing, errors, idempotency keys, and lost or slow replies."""

import asyncio
import json
import sqlite3
import time
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Any, ClassVar, Generic, TypeVar

from pydantic import BaseModel, ValidationError
from pydantic_core import to_jsonable_python
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Router

from .store import Cell, Table

Json = dict[str, Any]
Handler = Callable[[Request, Json], Awaitable[Any]]


class Problem(Exception):
    def __init__(self, status: int, message: str, **fields: str) -> None:
        self.status, self.message, self.fields = status, message, fields


class Faults(BaseModel, extra="forbid"):
    """Switches that name a handler, such as `create_card` or `complete`."""

    lose_replies: list[str] = []  # each entry turns one reply into a 504, after the effect
    delay_seconds: dict[str, float] = {}  # keeps requests in flight, before the effect
    key_lifetime_seconds: float = 24 * 3600


class _Reply(BaseModel):
    request: Json
    status: int
    body: Any
    at: float


@dataclass(frozen=True)
class KeyRules:
    replay_header: str
    in_flight_status: int
    changed_status: int | None  # None: a changed body gets the first reply too


S = TypeVar("S", bound=Faults)
T = TypeVar("T")


def found(value: T | None, what: str) -> T:
    if value is None:
        raise Problem(404, f"{what} not found")
    return value


class Api(Generic[S]):
    key_rules: ClassVar[KeyRules]

    def __init__(self, db: sqlite3.Connection, name: str, switches: S) -> None:
        self.name = name
        self.app = Router()
        self.switches = Cell(db, f"{name}/switches", switches)
        self._replies = Table(db, f"{name}/replies", _Reply)
        self._in_flight: set[str] = set()

    def admit(self, request: Request, operation: str) -> str | None:
        """Check the request's headers, and return the idempotency key if one applies."""
        return None

    def error_body(self, problem: Problem) -> Json:
        return {"message": problem.message, **problem.fields}

    def route(self, method: str, path: str, handler: Handler, status: int = 200) -> None:
        async def endpoint(request: Request) -> Response:
            try:
                return await self._serve(request, handler, status)
            except Problem as problem:
                wait = {"Retry-After": "1"} if problem.status in (409, 429) else None
                return JSONResponse(self.error_body(problem), problem.status, wait)

        self.app.add_route(path, endpoint, methods=[method])

    async def _serve(self, request: Request, handler: Handler, status: int) -> Response:
        body = await _json_object(request)
        key = self.admit(request, handler.__name__)
        if key is None:
            reply = await self._run(request, body, handler, status)
        else:
            key = f"{request.url.path} {key}"
            if replay := self._replay(key, body):
                return replay
            self._in_flight.add(key)
            try:
                reply = await self._run(request, body, handler, status)
            finally:
                self._in_flight.remove(key)
            self._replies.put(key, reply)
        to_lose = list(self.switches.value.lose_replies)
        if handler.__name__ in to_lose:
            to_lose.remove(handler.__name__)
            self.switches.set(lose_replies=to_lose)
            return Response("Gateway Timeout", 504)
        return JSONResponse(reply.body, reply.status)

    def _replay(self, key: str, body: Json) -> Response | None:
        rules = self.key_rules
        if key in self._in_flight:
            message = "A request with this idempotency key is still running"
            raise Problem(rules.in_flight_status, message, code="idempotency_in_flight")
        first = self._replies.get(key)
        if first is None or time.time() - first.at >= self.switches.value.key_lifetime_seconds:
            return None
        if first.request != body and rules.changed_status:
            message = "This idempotency key was used with another body"
            raise Problem(rules.changed_status, message, code="idempotency_conflict")
        return JSONResponse(first.body, first.status, {rules.replay_header: "true"})

    async def _run(self, request: Request, body: Json, handler: Handler, status: int) -> _Reply:
        await asyncio.sleep(self.switches.value.delay_seconds.get(handler.__name__, 0))
        try:
            result = to_jsonable_python(await handler(request, body))
        except ValidationError as error:
            faults = (f"{'.'.join(map(str, e['loc']))}: {e['msg']}" for e in error.errors())
            status, result = 400, self.error_body(Problem(400, "; ".join(faults)))
        except Problem as problem:
            status, result = problem.status, self.error_body(problem)
        return _Reply(request=body, status=status, body=result, at=time.time())


async def _json_object(request: Request) -> Json:
    try:
        body = json.loads(await request.body() or "{}")
    except ValueError:
        body = None
    if not isinstance(body, dict):
        raise Problem(400, "The body must be a JSON object")
    return body
