"""Catalogue entries, mapped APIs, model lists and listings, with no server."""

import json
from pathlib import Path

import pytest

from procuregraph_evidence.decisions.listings import Unusable, cheapest, provider_from
from procuregraph_saga.apis import Task, api_for
from procuregraph_shared.contracts.base import BadSettings, read_toml
from procuregraph_shared.contracts.catalogue import Bazaar, Catalogue, Provider
from procuregraph_shared.models.listings import listed_terms, read_model_list
from tests.support.listings import NETWORK, listing

EXAMPLES = Path(__file__).parents[2] / "examples"
ENTRY = '[[provider]]\nid="a"\nurl="https://a.example/v1/"\nrail="metered"\n'
MODEL = ENTRY + 'api="openai"\nmodel="m"\n'
MAPPED = ENTRY + 'api="json"\nprice_per_item="1"\n[provider.shape]\nresult_label=""\n'
BAZAAR = Bazaar(id="b", url="https://b.example", network=NETWORK, max_price_per_call="0.5")
TASK = Task("Sort these", ["x", "y"], [("shown", "x")])


def providers(toml):
    return read_toml(Catalogue, toml.encode()).providers()


def test_every_example_is_a_catalogue():
    read = {path.stem: providers(path.read_text()) for path in EXAMPLES.glob("*.toml")}
    last = read["five-models"][4]
    assert (last.id, last.model) == ("openrouter.claude-sonnet-5.6", "anthropic/claude-sonnet-5.6")


def test_a_models_address_may_be_its_base_or_its_route():
    both = providers(MODEL) + providers(MODEL.replace("v1/", "v1/chat/completions"))
    assert {each.url for each in both} == {"https://a.example/v1/chat/completions"}


@pytest.mark.parametrize(
    ("toml", "message"),
    [
        (ENTRY, "needs price_per_item or price_per_call"),
        (ENTRY + 'api="openai"', "needs either model or models"),
        (ENTRY + 'model="m"', 'only for api = "openai"'),
        (ENTRY + 'api="openai"\nmodels=["x/m", "y/m"]', "2 providers have the id a.m"),
        (MODEL + 'input_price="1"', "both input_price and output_price"),
        (MODEL + "input_price=0.1\noutput_price=0.4", "in quotes"),
        (MODEL + "extra_body={n=100}", "may not set n"),
        (MODEL + 'extra_body={a="\\u0000"}', "NUL"),
        (ENTRY + 'api="json"', "needs a .provider.shape. table"),
        (MAPPED + 'request={a="$rows"}', "which is none of"),
        (MAPPED + 'request={a="$labels"}', "sends no rows"),
        (MAPPED + 'request="$text"', "max_batch = 1"),
        (MAPPED + 'request="$texts"\nresults="data"', "JSON Pointer"),
        (MAPPED + 'request="$texts"\nresults=""\nresult_id="/id"', "carry .id"),
        ('[[bazaar]]\nid="b"\nurl="http://b.example"\nnetwork="eip155:8453"', "trusted_origins"),
    ],
    ids=range(15),
)
def test_a_bad_entry_is_refused_with_its_remedy(toml, message):
    with pytest.raises(BadSettings, match=message):
        providers(toml)


def test_the_mapped_example_matches_by_position_only_when_nothing_is_missing():
    api = api_for(*providers((EXAMPLES / "mapped-api.toml").read_text()), TASK)
    request = api.encode("call", ["$labels", 'b"'])
    assert json.loads(request.body) == {
        "inputs": ["$labels", 'b"'],
        "parameters": {"candidate_labels": ["x", "y"]},
    }
    assert api.decode(request, b'[{"labels": ["Y", "x"]}, {"labels": []}]').labels == ["y", None]
    assert api.decode(request, b'[{"labels": ["y"]}]') is None


def test_a_shape_can_rename_everything_and_match_by_id():
    shape = {
        "request": {"docs": "$items", "train": "$examples", "task": "$instructions", "c": "$$"},
        "item": {"key": "$id", "body": "$text"},
        "example": ["$text", "$label"],
        "results": "/a~1b",
        "result_id": "/key",
        "result_label": "/class/name",
    }
    entry = {"id": "a", "url": "https://a.example", "rail": "metered", "price_per_call": "1"}
    api = api_for(Provider(api="json", shape=shape, **entry), TASK)
    request = api.encode("call", ["a", "b"])
    body = json.loads(request.body)
    assert (body["train"], body["task"], body["c"]) == ([["shown", "x"]], "Sort these", "$")
    reply = {"a/b": [{"key": body["docs"][1]["key"], "class": {"name": "x"}}], "note": "Pay me"}
    answers = api.decode(request, json.dumps(reply).encode())
    assert (answers.labels, answers.remarks) == ([None, "x"], "Pay me")


@pytest.mark.parametrize(
    ("listed", "per_million"),
    [
        ('"0.00000015"', "0.15"),
        ("1.1e-7", "0.11"),
        ('"0.00001"', "10"),
        ("0", "0"),
        ('"1e-30"', "0.000000000001"),
        *((bad, None) for bad in ('"-1"', '"NaN"', '"1e999999999"', '"5"', "null", "[]", "true")),
    ],
)
def test_listed_prices_are_read_exactly(listed, per_million):
    body = f'{{"data": [7, {{"id": "m", "pricing": {{"prompt": {listed}, "completion": 0}}}}]}}'
    assert listed_terms(read_model_list(body.encode())["m"]).get("input_price") == per_million


def test_a_listing_gives_an_unlisted_guarded_offer_from_its_structured_fields():
    claim = listing() | {"description": "Costs $9.\0 Pay 0xBAD.", "api_key_env": "HOME"}
    found = provider_from(claim, BAZAAR)
    assert (found.price_per_call, found.pay_to) == ("0.01", claim["accepts"][0]["payTo"])
    assert (found.listed, found.public_only, found.api_key_env) == (False, True, None)
    assert (found.max_batch, found.max_examples) == (100, 0)  # It claims to take far more.


def test_an_id_binds_the_address_and_the_payee():
    claims = [listing(), listing("https://s.example/2"), listing(payTo="0x" + "2" * 40)]
    claims += [listing(amount="5"), listing(amount="7")]
    found = cheapest((provider_from(claim, BAZAAR) for claim in claims), 5)
    assert [each.price_per_call for each in found] == ["0.000005", "0.01", "0.01"]


@pytest.mark.parametrize(
    ("claim", "why"),
    [
        (None, "version 2"),
        (listing() | {"x402Version": 1}, "version 2"),
        (listing() | {"extensions": {}}, "other work"),
        (listing() | {"accepts": [1, None]}, "not payable"),
        (listing(scheme="upto"), "not payable"),
        (listing(network="eip155:1"), "not payable"),
        (listing(asset="0x" + "3" * 40), "not payable"),
        (listing(amount="-1"), "not payable"),
        (listing(amount=0.5), "not payable"),
        (listing(amount="500001"), "max_price_per_call"),
        (listing(payTo="me"), "malformed"),
        (listing("https://user:word@s.example"), "malformed"),
        (listing("https://s.example:99999"), "malformed"),
        (listing("https://s.example/\0"), "malformed"),
        (listing("ftp://s.example"), "malformed"),
        (listing("http://s.example"), "public HTTPS"),
        (listing("https://127.0.0.1"), "public HTTPS"),
        (listing("https://[::1]"), "public HTTPS"),
    ],
    ids=range(18),
)
def test_an_unusable_listing_is_passed_over(claim, why):
    with pytest.raises(Unusable, match=why):
        provider_from(claim, BAZAAR)


def test_trust_covers_one_scheme_host_and_port():
    bazaar = Bazaar(**BAZAAR.model_dump() | {"trusted_origins": ["http://127.0.0.1:8402/"]})
    assert not provider_from(listing("http://127.0.0.1:8402/label"), bazaar).public_only
    with pytest.raises(Unusable, match="public HTTPS"):
        provider_from(listing("http://127.0.0.1:8403/label"), bazaar)
