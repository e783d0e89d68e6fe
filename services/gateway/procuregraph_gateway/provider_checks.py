"""Has the saga check models, for free and with no row, before anyone relies on them."""

from collections.abc import Sequence

from procuregraph_gateway.auth import Caller
from procuregraph_gateway.catalogues import stored_catalogue
from procuregraph_gateway.gateway import Gateway
from procuregraph_gateway.problems import Problem
from procuregraph_shared.contracts.catalogue import Provider
from procuregraph_shared.contracts.choices import Finding, ModelChoice
from procuregraph_shared.contracts.facts import ProvidersChecked
from procuregraph_shared.contracts.messages import CheckProviders
from procuregraph_shared.models.vendors import shown_address

ANSWER_SECONDS = 60


async def describe_models(gateway: Gateway, choices: Sequence[ModelChoice]) -> list[Finding]:
    return await _ask(gateway, CheckProviders(choices=list(choices))) if choices else []


async def failing(
    gateway: Gateway, caller: Caller, catalogue: str, named: Sequence[str] | None
) -> list[Finding]:
    """Those of the catalogue's models, or of the named ones, that cannot be bought from."""
    entries = (await stored_catalogue(gateway.db, catalogue)).entries
    entries = [each for each in entries if _is_checked(each) and (not named or each.id in named)]
    if entries and caller.role != "admin":
        # Naming an old catalogue must not send a key to an address that an admin has taken out.
        in_force = (await stored_catalogue(gateway.db)).entries
        entries = [each for each in entries if each in in_force]
    if not entries:
        return []
    brief = [each.model_copy(update={"docs": None, "extra_body": None}) for each in entries]
    return [each for each in await _ask(gateway, CheckProviders(entries=brief)) if each.problem]


def refusal(findings: Sequence[Finding]) -> Problem:
    return Problem(422, findings[0].problem or "price_unknown", " ".join(map(in_words, findings)))


def in_words(finding: Finding) -> str:
    where = f" at {shown_address(finding.entry.url)}" if finding.entry else ""
    unpriced = finding.entry and not finding.price_source
    remedy = " Give its input_price and output_price." if unpriced else ""
    return f"{finding.provider}{where}: {finding.detail}{remedy}"


def _is_checked(entry: Provider) -> bool:
    """Other APIs have no known free route, and a trial needs neither the key nor the address."""
    return entry.api == "openai" and entry.rail == "metered" and not entry.trial_url


async def _ask(gateway: Gateway, question: CheckProviders) -> list[Finding]:
    async with gateway.previews.turn():
        answer = await gateway.ask("check_providers", question, seconds=ANSWER_SECONDS)
    assert isinstance(answer, ProvidersChecked)
    return answer.findings
