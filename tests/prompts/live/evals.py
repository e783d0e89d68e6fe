"""Each shipped prompt against the real model. Missing the gate is a result, and not a failure."""

import time

import pytest

from procuregraph_prompts import pins
from procuregraph_prompts.consulting import configured_model
from procuregraph_prompts.evaluation import evaluate
from procuregraph_prompts.roles import ROLES
from procuregraph_shared.contracts.prompts import EvalLimits


@pytest.mark.parametrize("role", ROLES)
async def test_the_evaluation_finishes(real_model, role):
    began, prompt = time.monotonic(), pins.shipped(ROLES[role])
    report = await evaluate(configured_model(), role, prompt, EvalLimits(seconds=500))
    scores = report.gates | {"extraction": report.extraction}
    print(
        f"\n{role}:",
        *(f"{name} {tally.correct}/{tally.n}," for name, tally in scores.items()),
        f"identical {report.identical}/5, {report.input_tokens} + {report.output_tokens} tokens,",
        f"{time.monotonic() - began:.0f} s: {'refused' if report.objections else 'passed'}",
    )
    assert report.stopped is None and report.input_tokens and report.output_tokens
