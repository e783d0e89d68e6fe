"""The sandbox's endpoint and Bazaar, held against their makers' own SDKs."""

import json
import tomllib

import httpx
from openai import DefaultHttpxClient, OpenAI
from openai.types.chat import ChatCompletion
from x402.extensions.bazaar import validate_discovery_extension

from procuregraph_evidence.decisions.listings import provider_from
from procuregraph_saga.apis import Task, api_for
from procuregraph_shared.contracts.base import read_toml
from procuregraph_shared.contracts.catalogue import Catalogue


def get(market, path):
    return httpx.get(market.url + path, trust_env=False, verify=False, timeout=60)


def test_the_openai_sdk_can_send_our_request_and_read_the_reply(shared_market):
    providers = read_toml(Catalogue, get(shared_market, "/models.toml").content).providers()
    api = api_for(providers[0], Task("Label", ["rain", "sun"], []))
    request = api.encode("call", ["sun", "rain"])
    http = DefaultHttpxClient(trust_env=False)
    url = f"{shared_market.url}/v1"
    with OpenAI(base_url=url, api_key="none", max_retries=0, http_client=http) as sdk:
        assert {each.model for each in providers} <= {model.id for model in sdk.models.list()}
        raw = sdk.chat.completions.with_raw_response.create(**json.loads(request.body))
    usage = ChatCompletion.model_validate_json(raw.content).usage
    answers = api.decode(request, raw.content)
    assert answers.labels == ["sun", "rain"]
    assert answers.usage == (usage.prompt_tokens, usage.completion_tokens)


def test_the_default_listings_are_valid_and_the_served_catalogue_takes_them(shared_market):
    (bazaar,) = read_toml(Catalogue, get(shared_market, "/bazaar.toml").content).bazaar
    items = get(shared_market, "/bazaars/main/discovery/resources").json()["items"]
    assert all(validate_discovery_extension(each["extensions"]["bazaar"]).valid for each in items)
    assert [provider_from(each, bazaar).price_per_call for each in items] == ["0.01", "0.08"]


def test_the_served_catalogue_has_every_default_vendor(shared_market):
    served = tomllib.loads(get(shared_market, "/providers.toml").text)["provider"]
    assert {"legacybatch", *shared_market.vendors()} <= {entry["id"] for entry in served}
