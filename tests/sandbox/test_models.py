"""The model servers, as a client that knows nothing of the sandbox sees them."""

import csv
import json
from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal
from math import ceil

import httpx
import pytest

from procuregraph_sandbox.models.traffic import Traffic
from procuregraph_sandbox.switches import Switches
from tests.support.sdk_buyer import eventually

VENDORS = ["openai", "azure", "anthropic", "gemini", "mistral", "openrouter", "ollama"]
NAME = "maker/one"
KEY = {"Authorization": "Bearer sk-right"}
ANSWER = {"results": [[1, "cats"], [2, "dogs"]]}
PAIR = {"type": "array", "items": {"anyOf": [{"type": "integer"}, {"type": "string"}]}}
HTTP = httpx.Client(trust_env=False, verify=False, timeout=60)


@pytest.fixture
def market(shared_market):
    return shared_market


def add(market, profile, switches=None, **offer):
    terms = {"api": "openai", "rail": "metered", "model": NAME, "key": "sk-right"}
    model = market.add_vendor(profile=profile, **terms | offer)
    market.switch(model["id"], **switches or {})
    return model


def ask(entry, texts=("it purrs", "it barks"), headers=KEY, instructions="", **fields):
    turns = [
        ("system", f'{instructions}Reply in JSON.\nLabels: ["cats","dogs"]'),
        ("user", '{"1":"a pet that purrs","2":"a pet that barks"}'),
        ("assistant", json.dumps(ANSWER)),
        ("user", json.dumps(dict(enumerate(texts, 1)))),
    ]
    messages = [{"role": role, "content": content} for role, content in turns]
    body = {"model": entry["model"], "messages": messages} | fields
    return HTTP.post(f"{entry['url']}/chat/completions", json=body, headers=headers)


def schema(row=PAIR, **bounds):
    results = {"type": "array", "items": row, **bounds}
    closed = {"required": ["results"], "additionalProperties": False}
    body = {"type": "object", "properties": {"results": results}, **closed}
    described = {"name": "labels", "strict": True, "schema": body}
    return {"response_format": {"type": "json_schema", "json_schema": described}}


def choice(reply):
    assert reply.status_code == 200, reply.text
    return reply.json()["choices"][0]


def answer(reply):
    return json.loads(choice(reply)["message"]["content"])


@pytest.mark.parametrize(
    ("profile", "header"),
    [
        ("openai", "x-request-id"),
        ("azure", "apim-request-id"),
        ("anthropic", "request-id"),
        ("gemini", None),
        ("mistral", "mistral-correlation-id"),
        ("openrouter", "x-generation-id"),
        ("ollama", None),
    ],
)
def test_each_vendor_answers_and_bills_under_the_id_that_it_sent(market, profile, header):
    model = add(market, profile, input_price="0.3", output_price="1.7")
    reply = ask(model, **schema())
    assert answer(reply) == ANSWER
    usage = reply.json()["usage"]
    (charge,) = market.bill(model["id"])["charges"]
    assert charge["request_id"] == (reply.headers[header] if header else reply.json()["id"])
    tenths = 3 * usage["prompt_tokens"] + 17 * usage["completion_tokens"]
    assert charge["micros"] == ceil(tenths / 10)


@pytest.mark.parametrize(
    "fields",
    [
        {},
        {"response_format": {"type": "json_object"}},
        schema(False, prefixItems=[{"prefixItems": [{"const": 1}]}], minItems=2, maxItems=2),
    ],
)
def test_pairs_come_with_any_response_format(market, fields):
    assert answer(ask(add(market, "compatible"), **fields)) == ANSWER


def test_a_schema_of_objects_gets_objects(market):
    row = {"properties": {"id": {}, "label": {"enum": ["only"]}}}
    results = answer(ask(add(market, "compatible"), **schema(row)))["results"]
    assert results == [{"id": 1, "label": "only"}, {"id": 2, "label": "only"}]


@pytest.mark.parametrize(
    ("profile", "fields", "status", "words"),
    [
        ("openai", {"temperature": 0}, 400, "unsupported_value"),
        ("openai", {"max_tokens": 99}, 400, "unsupported_parameter"),
        ("openai", {"provider": {}}, 400, "unknown_parameter"),
        ("openai", schema({"type": "string", "enum": ['5" nail']}), 400, "string literals"),
        ("openai", {"max_completion_tokens": 10**6}, 400, "context_length_exceeded"),
        ("openai", {"model": "typo"}, 404, "model_not_found"),
        ("openai", {"headers": {}}, 401, "invalid_api_key"),
        ("azure", {"max_tokens": 99}, 400, "unsupported_parameter"),
        ("azure", {"model": "typo"}, 404, "DeploymentNotFound"),
        ("anthropic", schema(minItems=2), 400, "'minItems' values other than 0 or 1"),
        ("anthropic", schema(maxItems=2), 400, "'maxItems' is not supported"),
        ("anthropic", {"response_format": {"type": "json_object"}}, 400, "should be 'json_schema'"),
        ("anthropic", {"temperature": 0}, 400, "`temperature` is deprecated"),
        ("gemini", {"seed": 1}, 400, "Unknown name"),
        ("gemini", {"headers": {}}, 400, "API_KEY_INVALID"),
        ("mistral", {"max_completion_tokens": 99}, 422, "extra_forbidden"),
        ("mistral", {"model": "typo"}, 400, "invalid_model"),
        ("openrouter", {"model": "typo"}, 400, "not a valid model ID"),
        ("openrouter", {"provider": {"max_price": {"prompt": 0.01}}}, 404, "max price"),
        ("ollama", {"model": "typo"}, 404, "not_found_error"),
        ("compatible", {"messages": []}, 400, "messages"),
    ],
)
def test_a_vendor_refuses_a_request_in_its_own_words(market, profile, fields, status, words):
    model = add(market, profile, thinks=10)
    reply = ask(model, **fields)
    assert (reply.status_code, words in reply.text) == (status, True), reply.text
    assert market.bill(model["id"])["micros"] == 0


@pytest.mark.parametrize(
    ("profile", "switches", "status", "words"),
    [
        ("openai", {"fault": "no_credit"}, 429, "insufficient_quota"),
        ("anthropic", {"fault": "no_credit"}, 400, "credit balance"),
        ("openrouter", {"fault": "no_credit"}, 402, "openrouter_credits"),
        ("openai", {"api_key": "sk-rotated"}, 401, "invalid_api_key"),
        ("azure", {"filters_text": "barks"}, 400, "content_filter"),
        ("openrouter", {"filters_text": "barks"}, 403, '"flagged_input":"it barks"'),
        ("mistral", {"too_long_text": "barks"}, 400, "maximum context length"),
        ("gemini", {"daily_max": 0}, 429, "GenerateRequestsPerDay"),
        ("anthropic", {"fails_every": 1, "fails_with": 529}, 529, "overloaded_error"),
        ("openai", {"outage_after": 0, "proxy_page": True}, 503, "<h1>503"),
        ("openrouter", {"fault": "error_in_200"}, 200, '{"error":{"code":502'),
        ("openrouter", {"fault": "finish_error"}, 200, '"finish_reason":"error"'),
    ],
)
def test_a_switched_failure_is_counted_and_not_billed(market, profile, switches, status, words):
    model = add(market, profile, switches)
    reply = ask(model)
    assert (reply.status_code, words in reply.text) == (status, True), reply.text
    bill = market.bill(model["id"])
    assert (bill["micros"], bill["served"], bill["refused"]) == (0, 0, 1)


def test_gemini_filters_inside_a_200_and_bills_the_prompt(market):
    model = add(market, "gemini", {"filters_text": "barks"})
    assert choice(ask(model)) == {"index": 0, "finish_reason": "content_filter: PROHIBITED_CONTENT"}
    bill = market.bill(model["id"])
    assert bill["micros"] > 0 == bill["output_tokens"]


@pytest.mark.parametrize("profile", VENDORS)
def test_thinking_uses_up_the_ceiling_and_is_billed(market, profile):
    model = add(market, profile, thinks=500)
    name = "max_tokens" if profile in ("mistral", "ollama") else "max_completion_tokens"
    reply = ask(model, **{name: 100})
    assert choice(reply)["finish_reason"] == "length"
    assert "results" not in reply.text
    usage = reply.json()["usage"]
    assert usage["total_tokens"] - usage["prompt_tokens"] == 100
    assert market.bill(model["id"])["reasoning_tokens"] == 100


def test_thoughts_come_as_chunks_or_in_tags(market):
    thinking, text = choice(ask(add(market, "mistral", thinks=2)))["message"]["content"]
    assert (thinking["type"], json.loads(text["text"])) == ("thinking", ANSWER)
    tagged = choice(ask(add(market, "ollama", thinks=2, think_tags=True)))["message"]["content"]
    assert json.loads(tagged.removeprefix("<think>Hmm Hmm</think>")) == ANSWER


def test_ollama_ignores_the_newer_ceiling_and_drops_the_first_rows_of_a_long_prompt(market):
    reply = ask(add(market, "ollama", context_tokens=256), ["purrs"] * 100, max_completion_tokens=1)
    numbers = [number for number, _ in answer(reply)["results"]]
    assert numbers[0] > 1 and numbers[-1] == 100
    assert reply.json()["usage"]["prompt_tokens"] == 256


def test_a_repeated_prefix_gets_the_cached_price_unless_the_schema_changes(market):
    model = add(market, "openai", input_price="10", cached_price="1", output_price="0")
    for texts, fields in [(["a"], schema()), (["b"], schema()), (["c"], schema(maxItems=1))]:
        ask(model, texts, instructions="word " * 1100, **fields)
    first, second, third = market.bill(model["id"])["charges"]
    assert [each["cached_tokens"] for each in (first, second, third)] == [0, 1152, 0]
    assert second["micros"] == first["micros"] - 9 * 1152


def test_openrouter_routes_to_a_dearer_endpoint_unless_a_price_forbids_it(market):
    model = add(market, "openrouter", input_price="1", output_price="1", dearer_by="3")
    listed = HTTP.get(f"{model['url']}/models/{NAME}/endpoints").json()["data"]["endpoints"]
    assert [each["pricing"]["prompt"] for each in listed] == ["0.000001", "0.000003"]
    capped = {"max_price": {"prompt": 1, "completion": 1}}
    for provider, price in [({}, 3), (capped, 1)]:
        usage = ask(model, provider=provider, **schema()).json()["usage"]
        assert usage["cost"] == usage["total_tokens"] * price / 10**6
    assert ask(model, provider=capped | {"require_parameters": True}, **schema()).status_code == 404


@pytest.mark.parametrize(
    ("profile", "path", "headers", "status", "words"),
    [
        ("openai", f"models/{NAME}", KEY, 200, NAME),
        ("openai", "models/typo", KEY, 404, "model_not_found"),
        ("openai", "models", {}, 401, "invalid_api_key"),
        ("azure", f"models/{NAME}", {"api-key": "sk-right"}, 404, "not found"),
        ("anthropic", "models", KEY, 401, "x-api-key"),
        ("anthropic", "models", {"x-api-key": "sk-right"}, 400, "anthropic-version"),
        ("anthropic", "models", {"x-api-key": "sk-right", "anthropic-version": "1"}, 200, NAME),
        ("gemini", "models", KEY, 200, f"models/{NAME}"),
        ("mistral", "models", KEY, 200, "max_context_length"),
        ("openrouter", "models", {}, 200, NAME),
        ("openrouter", "key", {}, 401, "User not found"),
        ("ollama", "models", KEY, 200, f"{NAME}:latest"),
    ],
)
def test_each_vendor_lists_models_in_its_own_way(market, profile, path, headers, status, words):
    reply = HTTP.get(f"{add(market, profile)['url']}/{path}", headers=headers)
    assert (reply.status_code, words in reply.text) == (status, True), reply.text


def test_models_share_an_address_a_key_and_an_export(market):
    one = add(market, "openrouter")
    two = add(market, "openrouter", host=one["id"], model="maker/two", key=None)
    assert one["url"] == two["url"]
    assert ask(two, headers={}).status_code == 401
    replies = [ask(one).json(), ask(two).json(), ask(two).json()]

    ids = one["id"], two["id"]
    rows = csv.DictReader(market.usage_export(*ids).splitlines())
    assert [(row["generation_id"], Decimal(row["cost_total"])) for row in rows] == [
        (reply["id"], Decimal(str(reply["usage"]["cost"]))) for reply in replies
    ]
    days = csv.DictReader(market.usage_export(*ids, form="openai").splitlines())
    read = sum(reply["usage"]["prompt_tokens"] for reply in replies)
    assert sum(int(day["input_tokens"]) for day in days) == read


def test_a_cut_connection_and_tokens_beyond_the_ceiling_are_billed(market):
    model = add(market, "openai", {"fault": "cut_connection", "reports_tokens": 9000})
    with pytest.raises(httpx.RemoteProtocolError):
        ask(model, max_tokens=50)
    assert market.bill(model["id"])["output_tokens"] == 9000


def test_failures_filters_limits_and_an_outage_combine(market):
    switches = {"fails_every": 3, "filters_text": "rude", "requests_max": 4, "outage_after": 5}
    model = add(market, "azure", switches | {"window_seconds": 3600, "latency": 0.01})
    replies = [ask(model, [text]) for text in ("a", "rude", "b", "c", "d", "e")]
    assert [reply.status_code for reply in replies] == [200, 400, 500, 200, 429, 503]
    assert 0 < int(replies[4].headers["retry-after"]) <= 3600
    refusals = {"filtered": 1, "failure": 1, "rate_limit": 1, "outage": 1}
    assert market.bill(model["id"])["refusals"] == refusals


@pytest.mark.parametrize(("switch", "status"), [("concurrent_max", 429), ("in_flight_max", 402)])
def test_a_call_in_flight_holds_its_place(market, switch, status):
    model = add(market, "openrouter", {switch: 1, "hold": True, "record": True})
    with ThreadPoolExecutor() as pool:
        held = pool.submit(ask, model)
        eventually(lambda: market.requests(model["id"]))
        second = ask(model)
        market.switch(model["id"])
    assert (held.result().status_code, second.status_code) == (200, status)


@pytest.mark.parametrize(
    ("limiter", "waits"), [("window", [0, 0, 8, 4, 0, 0]), ("bucket", [0, 0, 4, 0, 0, 4])]
)
def test_a_window_reopens_at_once_and_a_bucket_call_by_call(limiter, waits):
    traffic = Traffic(Switches(requests_max=2, window_seconds=8, limiter=limiter))
    stops = [traffic.admit(now, in_flight=0) for now in (0, 0, 0, 4, 8, 8)]
    assert [stop[1] if stop else 0 for stop in stops] == waits


def test_an_outage_starts_by_the_count_and_ends_by_the_clock():
    traffic = Traffic(Switches(outage_after=1, outage_seconds=60))
    down = [traffic.arrives_in_outage(now) for now in (0, 100, 159, 160)]
    assert down == [False, True, True, False]
