"""Explains a verdict that is already committed."""

from procuregraph_prompts.role import Answer, Line, Role, figures
from procuregraph_shared.contracts.base import Contract


class Graded(Answer):
    passed: bool
    conclusive: bool
    measured: str
    target: str
    low: str
    high: str
    check_rows: int
    correct: int


class Verdict(Contract):
    task: str
    graded: Graded


class Explanation(Answer):
    graded: Graded
    explanation: Line


def _copies_the_facts(verdict: Verdict, answer: Explanation) -> bool:
    known = figures(" ".join(map(str, verdict.graded.model_dump().values())))
    confidence = "95%"
    return answer.graded == verdict.graded and set(figures(answer.explanation)) <= {
        *known,
        confidence,
    }


OUTCOME_VERIFIER = Role("outcome_verifier", Explanation, 300, _copies_the_facts)
