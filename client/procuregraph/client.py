import asyncio
import os
import time
from collections.abc import AsyncGenerator, Mapping, Sequence
from contextlib import aclosing, suppress
from decimal import Decimal
from typing import Any, Self, Unpack
from urllib.parse import quote, unquote
from uuid import UUID, uuid4

import httpx
from httpx_sse import aconnect_sse

from procuregraph.bills import Comparison, CorrectedPayment
from procuregraph.errors import ApiError, NotAccepted, ProcureGraphError
from procuregraph.files import Data, Result, as_file
from procuregraph.mistakes import Mistakes
from procuregraph.models import Approval, Dataset, Event, Listing, Mission, ModelCheck, Preview
from procuregraph.retries import Retries
from procuregraph.terms import RetryRequest, Terms, decode, encode

Id = UUID | str
Input = Data | Dataset | UUID
"""Rows to upload, or a dataset that has been uploaded, or its id."""
Fields = Mapping[str, Any]
Models = Sequence[str | Fields] | str
"""Each as "VENDOR/NAME", or as a mapping with that as its `model`."""

_LOOPBACK = ("localhost", "127.0.0.1", "::1")
_STREAM_SILENCE_SECONDS = 45  # The gateway pings every 15.
_WATCH_SECONDS_MIN, _WATCH_SECONDS_MAX = 0.25, 2
_RESTS_A_LOOK, _REST_SECONDS_MAX = 20, 5


class AsyncClient:
    """`url` and `api_key` default to PROCUREGRAPH_URL and PROCUREGRAPH_API_KEY.

    A request that fails for a passing reason is tried again for up to `retry_seconds`.
    """

    def __init__(
        self,
        url: str | None = None,
        api_key: str | None = None,
        *,
        retry_seconds: float = 30,
        timeout_seconds: float = 660,
    ) -> None:
        self.url = (url or os.environ.get("PROCUREGRAPH_URL", "")).strip().rstrip("/")
        api_key = (api_key or os.environ.get("PROCUREGRAPH_API_KEY", "")).strip()
        if not self.url.startswith(("http://", "https://")):
            raise ValueError("Set PROCUREGRAPH_URL to the gateway's address, with http(s)://.")
        if not (api_key and api_key.isascii() and api_key.isprintable()):
            raise ValueError("Set PROCUREGRAPH_API_KEY to a key that the gateway issued.")
        self._retry_seconds = retry_seconds
        self._http = httpx.AsyncClient(
            base_url=self.url,
            headers={"Authorization": f"Bearer {api_key}"},
            timeout=httpx.Timeout(timeout_seconds, connect=10),
            trust_env=httpx.URL(self.url).host not in _LOOPBACK,  # A local key sees no proxy.
        )

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    async def close(self) -> None:
        await self._http.aclose()

    async def buy(
        self,
        sentence: str,
        data: Input,
        answer_key: Input | None = None,
        *,
        idempotency_key: str | None = None,
        **terms: Unpack[Terms],
    ) -> Result:
        """Create a mission, run it and fetch its result. Raises `NotAccepted` unless it completes.

        With the same `idempotency_key`, a second call joins the first one's mission.
        """
        mission = await self.create(
            sentence, data, answer_key, idempotency_key=idempotency_key, **terms
        )
        try:
            await self.run(mission.id)
        except ApiError as error:
            if error.code != "already_running":
                raise
        result = await self.result((await self.wait(mission.id)).id)
        if result.mission.status != "completed":
            raise NotAccepted(result.mission, result)
        return result

    async def retry(
        self, mission_id: Id, *, idempotency_key: str | None = None, **changes: Unpack[Terms]
    ) -> Result:
        """As `buy`, for only the rows that an ended mission left missing or doubtful.

        Its terms hold unless they are changed here. The budget is what it left unspent.
        """
        sentence, data, answer_key, terms = await self.retry_request(mission_id)
        return await self.buy(
            sentence, data, answer_key, idempotency_key=idempotency_key, **terms | changes
        )

    async def retry_request(self, mission_id: Id, *, latest: bool = False) -> RetryRequest:
        """With `latest`, a mission that has been retried already gives way to its newest retry."""
        response = await self.request(
            "GET", f"{_path(mission_id)}/retry", params={"latest": latest}
        )
        return decode(response.json())

    async def upload(self, data: Data | Dataset) -> Dataset:
        if isinstance(data, Dataset):
            return data
        files = {"file": await asyncio.to_thread(as_file, data)}
        response = await self.request("POST", "/api/datasets", files=files, repeatable=True)
        return Dataset.model_validate_json(response.content)

    async def preview(
        self,
        sentence: str,
        data: Input,
        answer_key: Input | None = None,
        **terms: Unpack[Terms],
    ) -> Preview:
        """How the request would be read, who would get rows, and at what cost. Spends nothing."""
        body = await self._body(sentence, data, answer_key, terms)
        response = await self.request("POST", "/api/previews", json=body, repeatable=True)
        return Preview.model_validate_json(response.content)

    async def create(
        self,
        sentence: str,
        data: Input,
        answer_key: Input | None = None,
        *,
        idempotency_key: str | None = None,
        join: bool = False,
        **terms: Unpack[Terms],
    ) -> Mission:
        """Store a mission. Nothing is sent or spent before `run`.

        With `join`, it returns the mission that the same request made before, if that has not
        ended, or no buyer has read it since.
        """
        body = await self._body(sentence, data, answer_key, terms)
        headers = {"Idempotency-Key": idempotency_key} if idempotency_key else {}
        response = await self.request(
            "POST",
            "/api/missions",
            json=body,
            params={"join": True} if join else None,
            headers=headers,
            repeatable=True,
        )
        return Mission.model_validate_json(response.content)

    async def run(self, mission_id: Id, *, sponsor: bool = False) -> Mission:
        """Start a mission. An admin may `sponsor` another's, which funds and approves it."""
        return await self._control(mission_id, "run", {"sponsor": sponsor}, "already_running")

    async def pause(self, mission_id: Id) -> Mission:
        return await self._control(mission_id, "pause")

    async def resume(self, mission_id: Id) -> Mission:
        return await self._control(mission_id, "resume")

    async def cancel(self, mission_id: Id) -> Mission:
        return await self._control(mission_id, "cancel", done="already_ending")

    async def approve(self, approval: Approval) -> Mission:
        return await self._decide(approval, "approve")

    async def reject(self, approval: Approval) -> Mission:
        return await self._decide(approval, "reject")

    async def extend(self, mission_id: Id, seconds: int) -> Mission:
        response = await self.request(
            "POST", f"{_path(mission_id)}/extend", json={"seconds": seconds}
        )
        return Mission.model_validate_json(response.content)

    async def mission(self, mission_id: Id) -> Mission:
        return Mission.model_validate_json((await self.request("GET", _path(mission_id))).content)

    async def missions(self) -> AsyncGenerator[Mission]:
        """Newest first."""
        async with aclosing(self.pages("/api/missions")) as items:
            async for item in items:
                yield Mission.model_validate(item)

    async def result(self, mission_id: Id, *, details: bool | None = None) -> Result:
        """Whatever has been delivered so far, in any state of the mission.

        `details` adds each row's source, confidence and standing; by default, as it was bought.
        """
        mission = await self.mission(mission_id)  # First, so that the file is at least as recent.
        response = await self.request(
            "GET",
            f"{_path(mission_id)}/result",
            params=None if details is None else {"details": details},
        )
        name = unquote(response.headers["Content-Disposition"].rpartition("''")[2])
        return Result(mission, name, response.content, int(response.headers["Blank-Rows"]))

    async def mistakes(self, mission_id: Id) -> Mistakes:
        """An ended mission's graded rows that were wrong. Later verdicts note that you saw them."""
        response = await self.request("GET", f"{_path(mission_id)}/mistakes")
        return Mistakes.model_validate_json(response.content)

    async def compare_bill(
        self, bill: Data, *, month: str | None = None, providers: Sequence[str] = ()
    ) -> Comparison:
        """Where a provider's usage export and the books differ. It changes nothing."""
        params = {"provider": list(providers)} | ({"month": month} if month else {})
        files = {"file": await asyncio.to_thread(as_file, bill)}
        response = await self.request(
            "POST", "/api/bills/compare", params=params, files=files, repeatable=True
        )
        return Comparison.model_validate_json(response.content)

    async def correct_payment(
        self, payment_id: Id, amount: Decimal | int | str, reason: str
    ) -> CorrectedPayment:
        """Bring a metered payment to the dollars that were billed for it. For admins."""
        exact = f"{Decimal(amount):f}" if isinstance(amount, int | Decimal) else amount
        body = {"amount": exact, "reason": reason}
        path = f"/api/payments/{UUID(str(payment_id))}/correct"
        response = await self.request("POST", path, json=body, repeatable=True)
        return CorrectedPayment.model_validate_json(response.content)

    async def wait(self, mission_id: Id) -> Mission:
        """The mission, once it has ended, is paused or waits for a person.

        Of a stored pair of missions, it is the follow-on.
        """
        async for mission in self.watch(mission_id):
            last = mission
        return await self.wait(last.follow_on) if last.follow_on else last

    async def watch(self, mission_id: Id) -> AsyncGenerator[Mission]:
        """The mission as it changes, for as long as it is under way."""
        changed = asyncio.Event()

        async def listen() -> None:
            # Events only say when to look. Looking finds any error, and waits that have no event.
            with suppress(ProcureGraphError):
                async for event in self.events(mission_id):
                    changed.set()
                    if event.type == "mission.ended":
                        return

        listening = asyncio.create_task(listen())
        try:
            while True:
                changed.clear()
                began = time.monotonic()
                mission = await self.mission(mission_id)
                # A look reads the whole ledger, and a long one takes time from the mission itself.
                rest = min(_RESTS_A_LOOK * (time.monotonic() - began), _REST_SECONDS_MAX)
                yield mission
                if not mission.is_under_way:
                    return
                await asyncio.wait([listening], timeout=max(rest, _WATCH_SECONDS_MIN))
                with suppress(TimeoutError):
                    await asyncio.wait_for(changed.wait(), _WATCH_SECONDS_MAX)
        finally:
            listening.cancel()

    async def events(
        self, mission_id: Id, *, after: int = 0, follow: bool = True
    ) -> AsyncGenerator[Event]:
        """Each event once, in order, across dropped connections, until the mission has ended."""
        retries = Retries(self.url, self._retry_seconds, repeatable=True)
        while True:
            try:
                async with aclosing(self._stream(mission_id, after, follow)) as events:
                    async for event in events:
                        after = event.seq
                        retries.reset()
                        yield event
            except (ApiError, httpx.TransportError) as failure:
                if isinstance(failure, httpx.ReadError | httpx.RemoteProtocolError) and follow:
                    retries.reset()  # The gateway was there, so this is a new outage.
                await retries.after(failure)
                continue
            if not follow:
                return
            # A gateway that is going down also ends its streams in good order.
            follow = (await self.mission(mission_id)).ended_at is None
            await asyncio.sleep(_WATCH_SECONDS_MIN if follow else 0)

    async def providers(
        self, catalogue: str | None = None, *, mission: Id | None = None
    ) -> Listing:
        """For an admin: the catalogue in force, or the one with this id, or this mission's."""
        params = {name: str(of) for name, of in (("id", catalogue), ("mission", mission)) if of}
        response = await self.request("GET", "/api/catalogue", params=params)
        return Listing.model_validate_json(response.content)

    async def check_models(self, models: Models) -> list[ModelCheck]:
        """For an admin: each model's prices, and what would stop a purchase. It is free."""
        body = {"models": _models(models)}
        response = await self.request("POST", "/api/models/check", json=body, repeatable=True)
        return [ModelCheck.model_validate(each) for each in response.json()]

    async def create_catalogue(
        self, models: Models = (), *, entries: Sequence[Fields] = (), bazaars: Sequence[Fields] = ()
    ) -> Listing:
        """For an admin: a catalogue for the purchases that name it. The one in force stays."""
        return await self._post_entries("/api/catalogues", models, entries, bazaars)

    async def add_providers(
        self, models: Models = (), *, entries: Sequence[Fields] = (), bazaars: Sequence[Fields] = ()
    ) -> Listing:
        """For an admin: add these to the catalogue in force, or replace those with the same ids."""
        return await self._post_entries("/api/providers", models, entries, bazaars)

    async def remove_provider(self, provider: str) -> Listing:
        """For an admin. Returns what is left."""
        try:
            response = await self.request("DELETE", _provider_path(provider))
        except ApiError as error:
            if error.code == "not_found" and error.repeated:
                return await self.providers()
            raise
        return Listing.model_validate_json(response.content)

    async def test_provider(
        self,
        provider: str,
        *,
        budget: Decimal | str | int | None = None,
        agent: str | None = None,
        start: bool = True,
    ) -> Mission:
        """Audition it on twenty made-up rows, and wait. Without `start`, only create the mission.

        Raises `ApiError` for a key, an address or a model that fails the free check.
        """
        body = {"budget": encode({"budget": budget}).get("budget"), "agent": agent, "start": start}
        path = f"{_provider_path(provider)}/test"
        response = await self.request("POST", path, json=body, repeatable=True)
        mission = Mission.model_validate_json(response.content)
        return await self.wait(mission.id) if start else mission

    async def request(
        self,
        method: str,
        path: str,
        *,
        json: Any = None,
        params: Mapping[str, Any] | None = None,
        content: bytes | None = None,
        files: Mapping[str, tuple[str, bytes]] | None = None,
        headers: Mapping[str, str] | None = None,
        repeatable: bool = False,
    ) -> httpx.Response:
        """Call any route. Raises `ApiError` unless the answer is a success.

        All tries of a POST carry one Idempotency-Key. Say that it is `repeatable` if the route
        honours that key or is harmless twice; otherwise it is resent only if it had no effect.
        """
        is_post = method.upper() == "POST"
        sent = httpx.Headers({"Idempotency-Key": str(uuid4())} if is_post else {})
        sent.update(headers)
        retries = Retries(self.url, self._retry_seconds, repeatable or not is_post)
        while True:
            try:
                response = await self._http.request(
                    method,
                    path,
                    json=json,
                    params=params,
                    content=content,
                    files=files,
                    headers=sent,
                )
            except httpx.TransportError as failure:
                await retries.after(failure)
                continue
            if response.is_success:
                return response
            await retries.after(ApiError.of(response))

    async def pages(self, /, path: str, **params: Any) -> AsyncGenerator[dict[str, Any]]:
        """Every item of a paged route."""
        while True:
            page = (await self.request("GET", path, params=params)).json()
            for item in page["items"]:
                yield item
            if not page["next_cursor"]:
                return
            params["cursor"] = page["next_cursor"]

    async def _stream(self, mission_id: Id, after: int, follow: bool) -> AsyncGenerator[Event]:
        async with aconnect_sse(
            self._http,
            "GET",
            f"{_path(mission_id)}/events",
            params={"follow": follow},
            headers={"Last-Event-ID": str(after)},
            timeout=_STREAM_SILENCE_SECONDS,
        ) as source:
            if not source.response.is_success:
                await source.response.aread()
                raise ApiError.of(source.response)
            async for frame in source.aiter_sse():
                if frame.data:
                    yield Event.model_validate_json(frame.data)

    async def _body(
        self, sentence: str, data: Input, answer_key: Input | None, terms: Terms
    ) -> dict[str, Any]:
        body = encode(terms) | {"sentence": sentence, "data": await self._dataset_id(data)}
        if answer_key is not None:
            body["answer_key"] = await self._dataset_id(answer_key)
        return body

    async def _post_entries(
        self, path: str, models: Models, entries: Sequence[Fields], bazaars: Sequence[Fields]
    ) -> Listing:
        body = {"models": _models(models), "provider": list(entries), "bazaar": list(bazaars)}
        response = await self.request("POST", path, json=body, repeatable=True)
        return Listing.model_validate_json(response.content)

    async def _dataset_id(self, data: Input) -> str:
        return str(data if isinstance(data, UUID) else (await self.upload(data)).id)

    async def _decide(self, approval: Approval, action: str) -> Mission:
        named = {"mission_id", "proposal_id", "version", "digest"}
        body = approval.model_dump(mode="json", include=named)
        return await self._control(approval.mission_id, action, body)

    async def _control(
        self, mission_id: Id, action: str, body: Any = None, done: str | None = None
    ) -> Mission:
        """`done` is the refusal that a repeat meets when only the first answer was lost."""
        path = f"{_path(mission_id)}/{action}"
        try:
            response = await self.request("POST", path, json=body, repeatable=True)
        except ApiError as error:
            if error.code == done and error.repeated:
                return await self.mission(mission_id)
            raise
        return Mission.model_validate_json(response.content)


def _models(models: Models) -> list[Fields]:
    listed = [models] if isinstance(models, str) else models
    return [{"model": each} if isinstance(each, str) else each for each in listed]


def _provider_path(provider: str) -> str:
    return f"/api/providers/{quote(provider, safe='')}"


def _path(mission_id: Id) -> str:
    return f"/api/missions/{UUID(str(mission_id))}"
