"""Each vendor's errors, as its profile sends them, sorted by whose trouble they are."""

import httpx
import pytest

from procuregraph_saga.apis import Task, api_for
from procuregraph_sandbox.models import profiles
from procuregraph_shared.chat.errors import error_in
from procuregraph_shared.contracts.catalogue import Provider
from tests.support.models import MODEL

ROW = "my card 4111 was charged twice"
SWITCHES = {
    "unauthorized": {"fault": "key_revoked"},
    "no_credit": {"fault": "no_credit"},
    "too_long": {"too_long_text": "4111"},
    "server_error": {"fails_every": 1, "fails_with": "error_in_200"},
    "provider_unavailable": {"outage_after": 0},
}
PROFILES = ["openai", "azure", "anthropic", "gemini", "mistral", "openrouter"]
CASES = [
    *((profile, failure, SWITCHES[failure]) for profile in PROFILES for failure in SWITCHES),
    *(
        (each, "content_filtered", {"filters_text": "4111"})
        for each in ("openai", "azure", "openrouter")
    ),
    *((each, "daily_limit", {"daily_max": 0}) for each in ("openai", "gemini", "openrouter")),
    *((each, "unknown_model", {}) for each in [*PROFILES, "ollama"]),
]


@pytest.mark.parametrize(("profile", "failure", "switches"), CASES)
def test_an_error_is_sorted_costs_nothing_and_quotes_no_row(
    shared_market, profile, failure, switches
):
    entry = shared_market.add_vendor(profile=profile, **MODEL)
    shared_market.switch(entry["id"], **switches)
    api = api_for(
        Provider(**entry | ({} if switches else {"model": "gone"})), Task("", ["a", "b"], [])
    )
    request = api.encode("call", [ROW])
    reply = httpx.post(api.provider.url, content=request.body, trust_env=False)

    trouble = api.trouble(request, reply.status_code, reply.content)
    assert (trouble.failure, trouble.is_free, trouble.adjustment) == (failure, True, None)
    assert "4111" not in trouble.summary


@pytest.mark.parametrize(
    ("profile", "trouble"),
    [("openrouter", "in_flight_budget"), *((each, "rate_limit") for each in PROFILES)],
)
def test_a_limit_that_passes_is_not_taken_for_a_lack_of_credit(profile, trouble):
    vendor = profiles.PROFILES[profile]
    reply = vendor.response(vendor.refusal(trouble, model="m", limit=10, wait=1))
    error = error_in(reply.status_code, reply.body)
    assert (error.failure, error.is_free) == ("busy", True)
