import asyncio
import os

import httpx

from procuregraph_saga.model_checks import Unusable, check
from procuregraph_saga.model_servers import ModelServers, open_model_servers
from procuregraph_shared.contracts.base import BadSettings
from procuregraph_shared.contracts.catalogue import Provider
from procuregraph_shared.contracts.choices import Finding, ModelChoice
from procuregraph_shared.contracts.facts import ProvidersChecked
from procuregraph_shared.contracts.messages import CheckProviders
from procuregraph_shared.models.pricing import with_price_cap, with_terms
from procuregraph_shared.models.vendors import VENDORS, entry_for
from procuregraph_shared.runtime import Effects, Step, record


async def check_providers(step: Step[CheckProviders]) -> Effects:
    """It is the saga's node because no other service holds providers' keys."""
    async with open_model_servers() as servers:
        findings = await asyncio.gather(
            *(_checked(servers, entry) for entry in step.message.entries),
            *(_described(servers, choice) for choice in step.message.choices),
        )
    return record(ProvidersChecked(findings=list(findings)))


async def _checked(servers: ModelServers, entry: Provider) -> Finding:
    try:
        await check(servers, entry)
    except Unusable as why:
        return Finding(provider=entry.id, problem=why.problem, detail=why.detail)
    except httpx.InvalidURL:
        return _bad_address(entry.id, "Its address is not a valid one.")
    return Finding(provider=entry.id)


async def _described(servers: ModelServers, choice: ModelChoice) -> Finding:
    try:
        return await _with_entry(servers, entry_for(choice, os.environ), choice)
    except BadSettings as error:
        return _bad_address(choice.provider_id, str(error))
    except httpx.InvalidURL:
        return _bad_address(choice.provider_id, "Its address is not a valid one.")


async def _with_entry(servers: ModelServers, entry: Provider, choice: ModelChoice) -> Finding:
    async def get(url: httpx.URL) -> bytes | None:
        answer = None if problem else await servers.get(entry, url)
        return answer.body if answer and answer.status == 200 else None

    card = problem = detail = None
    try:
        card = await check(servers, entry)
    except Unusable as why:
        problem, detail = why.problem, why.detail
    if problem == "provider_key_missing" and choice.send_key and not entry.api_key_env:
        entry = entry.model_copy(update={"api_key_env": VENDORS[choice.vendor].key_variables[0]})
    priced, source = await with_terms(entry, card, get)
    if not (problem or source):
        problem, detail = "price_unknown", "Neither its server nor genai-prices has its price."
    return Finding(
        provider=entry.id,
        problem=problem,
        detail=detail,
        entry=with_price_cap(priced),
        price_source=source,
    )


def _bad_address(id: str, detail: str) -> Finding:
    return Finding(provider=id, problem="bad_address", detail=detail)
