"""Addresses, keys and prices of named models. Nothing here opens a connection."""

import json

import pytest

from procuregraph_cli.choosing.flags import as_set_here, read_choices
from procuregraph_cli.choosing.proposals import RUNGS
from procuregraph_cli.commands import BadInput
from procuregraph_shared.contracts.base import BadSettings
from procuregraph_shared.contracts.choices import ModelChoice
from procuregraph_shared.models.library import library_terms
from procuregraph_shared.models.pricing import with_terms
from procuregraph_shared.models.vendors import VENDORS, address_in, entry_for

HERE = "http://127.0.0.1:9"


@pytest.mark.parametrize(
    ("vendor", "value", "address"),
    [
        ("openai", f"{HERE}/any/", f"{HERE}/any"),
        ("openai", f"{HERE}/v1/chat/completions", f"{HERE}/v1"),
        ("anthropic", HERE, f"{HERE}/v1"),
        ("anthropic", f"{HERE}/v1/", f"{HERE}/v1"),
        ("gemini", HERE, f"{HERE}/v1beta/openai"),
        ("gemini", f"{HERE}/v1beta", f"{HERE}/v1beta/openai"),
        ("openrouter", f"{HERE}/api", f"{HERE}/api/v1"),
        ("azure", f"{HERE}/", f"{HERE}/openai/v1"),
        ("ollama", "0.0.0.0", "http://127.0.0.1:11434/v1"),
        ("ollama", ":8080", "http://127.0.0.1:8080/v1"),
        ("ollama", "https://gpu.example", "https://gpu.example/v1"),
    ],
)
def test_an_address_is_read_as_its_vendors_tools_read_it(vendor, value, address):
    assert address_in({VENDORS[vendor].address_variables[0]: value}, vendor) == address


@pytest.mark.parametrize("value", ["localhost:8080", "http://me:secret@a.example", "http://a:b"])
def test_a_bad_address_is_named_by_its_variable_and_never_quoted(value):
    with pytest.raises(BadSettings, match="OPENAI_BASE_URL must be") as refusal:
        address_in({"OPENAI_BASE_URL": value}, "openai")
    assert value not in str(refusal.value)


def test_only_a_compatible_address_may_go_without_a_key():
    choice = ModelChoice(model="openai/org/m:1")
    own, other = entry_for(choice, {}), entry_for(choice, {"OPENAI_BASE_URL": HERE})
    assert (own.api_key_env, other.api_key_env) == ("OPENAI_API_KEY", None)
    assert (own.id, own.model, own.max_batch, own.concurrency) == ("openai.m-1", "org/m:1", 25, 8)


def test_the_stacks_key_does_not_follow_a_command_to_its_own_address(monkeypatch):
    monkeypatch.setenv("OPENAI_BASE_URL", HERE)
    choice = as_set_here(ModelChoice(model="openai/m"), is_local=True)
    assert entry_for(choice, {"OPENAI_API_KEY": "the stack's"}).api_key_env is None


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ((["gpt-4o"],), "write VENDOR/NAME"),
        ((["openai/a"], ["1"]), "like 0.15,0.60"),
        ((["openai/a"], ["-1,2"]), "like 0.15,0.60"),
        ((["openai/a", "openai/b"], ["1,2"]), "like --price openai/a=1,2"),
        ((["openai/a"], [], ["many"]), "context_tokens"),
        ((["openrouter/x/m", "openrouter/y/m"],), "the same id"),
    ],
)
def test_bad_flags_are_explained(flags, message):
    with pytest.raises(BadInput, match=message):
        read_choices(*flags)


def test_the_library_prices_only_the_very_model_at_its_own_seller():
    haiku = {"input_price": "1", "cached_price": "0.1", "output_price": "5"}
    for name in ("claude-haiku-4-5", "claude-haiku-4-5-20251001"):
        assert library_terms("anthropic", HERE, name) == haiku | {"context_tokens": 200_000}
    assert library_terms("anthropic", HERE, "claude-haiku-4-5-ultra") == {}
    assert library_terms(None, "https://api.openai.com/v1", "gpt-4o")["input_price"] == "2.5"
    assert library_terms(None, "https://api.openai.com.example/v1", "gpt-4o") == {}


def test_the_context_ends_where_a_dearer_tier_begins():
    assert library_terms("openai", HERE, "gpt-5.4")["context_tokens"] == 272_000


@pytest.mark.parametrize("vendor", sorted(set(RUNGS) - {"openrouter"}))
def test_every_proposed_model_has_a_price(vendor):
    names = [name for rung in RUNGS[vendor] for name in rung]
    assert [name for name in names if "input_price" not in library_terms(vendor, HERE, name)] == []


async def terms_of(model, url=HERE, endpoints=(), card=None, **fields):
    async def get(_):
        return json.dumps({"data": {"endpoints": endpoints}}).encode()

    entry = entry_for(ModelChoice(model=model, url=url, **fields), {})
    return (await with_terms(entry, card, get)).provider


def endpoint(dollars, *parameters, **more):
    pricing = dict.fromkeys(("prompt", "completion"), f"{dollars}e-6")
    return {"pricing": pricing, "supported_parameters": parameters, **more}


async def test_openrouter_is_priced_and_capped_by_an_endpoint_that_takes_the_request():
    plain, able = endpoint(1, "response_format"), "structured_outputs"
    endpoints = [plain, endpoint(2, able, status=-2), endpoint(3, able), endpoint(9, able)]
    entry = await terms_of("openrouter/a/m", endpoints=endpoints, card=plain)
    assert (entry.input_price, entry.response_format) == ("3", None)
    assert entry.extra_body == {"provider": {"max_price": {"prompt": 3, "completion": 3}}}
    entry = await terms_of("openrouter/a/m", endpoints=[plain])
    assert (entry.input_price, entry.response_format) == ("1", "json_object")


async def test_an_entrys_price_stands_and_a_servers_comes_before_the_librarys():
    own = await terms_of("openai/gpt-4o", card=endpoint(7), input_price="1", output_price="2")
    assert (own.input_price, own.cached_price, own.context_tokens) == ("1", None, 128_000)
    assert (await terms_of("openai/gpt-4o", card=endpoint(7))).input_price == "7"


async def test_ollama_is_free_only_on_this_machine():
    local = await terms_of("ollama/m")
    assert (local.input_price, local.output_price, local.context_tokens) == ("0", "0", 4096)
    assert not (await terms_of("ollama/m", "http://gpu.example")).is_priced
    assert not (await terms_of("ollama/m:120b-cloud")).is_priced
