"""Asks the mandate compiler about a brief that the sentence reader refused."""

from collections.abc import Sequence
from typing import Any

from procuregraph_mandate.decisions.compiler import compile_brief
from procuregraph_mandate.decisions.quotes import find_doubts, settle
from procuregraph_mandate.decisions.sentence import Unclear
from procuregraph_prompts.consulting import consult
from procuregraph_prompts.roles.mandate_compiler import MANDATE_COMPILER, FreeBrief
from procuregraph_prompts.settings import is_on
from procuregraph_shared.contracts.mandate import Brief, Mandate
from procuregraph_shared.runtime import NOTHING, Effects, Step, record


def a_model_may_help(brief: Brief, labels: Sequence[str]) -> bool:
    return is_on("mandate_compiler") and find_doubts(brief, labels) is not None


async def interpret(
    step: Step[Any], brief: Brief, labels: Sequence[str], agent: str | None = None
) -> tuple[Mandate | Unclear, Effects]:
    """The mandate or the reader's refusal, and the record of the call."""
    called, note = NOTHING, ""
    try:
        if is_on("mandate_compiler") and (doubts := find_doubts(brief, labels)):
            question = FreeBrief(brief=doubts.sentence)
            outcome = await consult(step, MANDATE_COMPILER, question, agent=agent)
            called = record(outcome.fact)
            if outcome.answer:
                brief = settle(brief, doubts, outcome.answer.model_dump())
            else:
                note = f"\nThe model could not help ({outcome.fact.failure})."
        return compile_brief(brief, labels), called
    except Unclear as unclear:
        return Unclear(f"{unclear}{note}"), called
