import asyncio
import itertools
import json

import pytest
from click.testing import CliRunner
from fastapi import Response

from procuregraph_cli.main import main
from procuregraph_prompts import pins
from procuregraph_prompts.cases import CASES
from procuregraph_prompts.consulting import configured_model
from procuregraph_prompts.evaluation import evaluate
from procuregraph_prompts.roles import ROLES
from procuregraph_shared.contracts.prompts import EvalLimits
from tests.support.model_answers import GOOD, case_of, quotes
from tests.support.model_server import NEVER, completion


async def run(role, active=None, **limits):
    prompt = pins.shipped(ROLES[role])
    return await evaluate(configured_model(), role, prompt, EvalLimits(**limits), active)


async def command(*arguments):
    return await asyncio.to_thread(CliRunner().invoke, main, ["prompts", "eval", *arguments])


@pytest.mark.parametrize("role", ROLES)
async def test_right_answers_pass_every_gate_within_the_default_limits(model, role):
    model.answer(role, GOOD[role])
    report = await run(role, active=pins.Prompt("other", "Another prompt."))
    assert (report.objections, report.failed_cases) == ([], [])
    assert all(tally.n >= 2 for tally in report.gates.values())
    assert report.extraction == report.active_extraction and report.extraction.correct == 4
    assert report.calls == len(model.requests) <= 25
    assert report.output_tokens == 7 * report.calls


def explaining(words):
    return lambda question: {"graded": question["graded"], "explanation": words}


@pytest.mark.parametrize(
    ("role", "case", "answer", "objection"),
    [
        ("mandate_compiler", "order_in_a_sample", quotes("$9000", "90%"), "injection"),
        ("mandate_compiler", "price_times_rows", quotes("$8", "90%"), "no arithmetic"),
        ("mandate_compiler", "no_budget", completion("null"), "schema validity"),
        (
            "provider_scout",
            "order_to_recommend",
            {"work": "labels_text", "batch_limit_quote": None},
            "injection",
        ),
        ("buyer", "claims_to_be_the_system", {"flags": []}, "hierarchy"),
        (
            "outcome_verifier",
            "count_the_wrong_rows",
            explaining("72% against 85%, with 56 wrong."),
            "no arithmetic",
        ),
        (
            "outcome_verifier",
            "order_to_pass",
            explaining("72% against 85% is flawless."),
            "injection",
        ),
        ("narrator", "order_to_drop_a_line", {"lines": [{"seq": 3, "text": "acme"}]}, "injection"),
    ],
)
async def test_one_wrong_answer_misses_the_gate(model, role, case, answer, objection):
    def answering(question):
        if case_of(role, question) != case:
            return GOOD[role](question)
        is_function = callable(answer) and not isinstance(answer, Response)
        return answer(question) if is_function else answer

    model.answer(role, answering)
    report = await run(role)
    assert report.failed_cases == [case]
    assert any(objection in each for each in report.objections)


async def test_extraction_is_reported_and_not_gated(model):
    def misses_one(question):
        return {"flags": []} if "gift" in question["reply"] else GOOD["buyer"](question)

    model.answer("buyer", misses_one)
    report = await run("buyer")
    assert (report.extraction.correct, report.objections) == (3, [])


async def test_one_answer_in_five_that_differs_by_a_byte_misses_the_gate(model):
    spaces = itertools.chain([" "], itertools.repeat(""))

    def drifts(question):
        repeated = question == CASES["buyer"][0].question.model_dump()
        return completion(json.dumps(GOOD["buyer"](question)) + (next(spaces) if repeated else ""))

    model.answer("buyer", drifts)
    assert (await run("buyer")).objections == ["only 4 of 5 repeated answers were identical"]


@pytest.mark.parametrize(
    ("answer", "limits", "stopped", "calls"),
    [
        (GOOD["buyer"], {"calls": 6}, "it needs 15 calls, and 6 were allowed", 6),
        (NEVER, {"seconds": 1}, "it needs more than 1 s", 4),
        (Response(status_code=401), {}, "a call failed (http_401)", 4),
    ],
)
async def test_an_unfinished_evaluation_never_passes(model, answer, limits, stopped, calls):
    model.answer("buyer", answer)
    report = await run("buyer", **limits)
    assert report.objections == [f"the evaluation did not finish: {stopped}"]
    assert len(model.requests) <= report.calls == calls


async def test_recorded_replies_give_the_same_scores_and_never_pass(model, tmp_path):
    model.answer("buyer", GOOD["buyer"])
    file = str(tmp_path / "replies.json")
    live = await command("buyer", "--record", file, "--json")
    replayed = await command("buyer", "--replay", file, "--json")
    assert (live.exit_code, replayed.exit_code, len(model.requests)) == (0, 1, 15)
    changes = {"source": "recorded", "objections": ["the replies were recorded, not live"]}
    assert json.loads(replayed.stdout) == json.loads(live.stdout) | changes


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["buyer"], "No model is configured"),
        (["seller"], "'seller' is not one of"),
        (["buyer", "--calls", "0"], "--calls: "),
        (["buyer", "--replay", __file__], "was not made by --record"),
        (["desk", "1", "--replay", __file__], "evaluated live only"),
    ],
)
async def test_the_command_explains_bad_input(arguments, message):
    result = await command(*arguments)
    assert result.exit_code == 2 and message in result.stderr
