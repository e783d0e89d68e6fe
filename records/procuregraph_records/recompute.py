"""Makes a recorded decision again, from its recorded inputs, with the services' own rules."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from procuregraph_evidence.decisions import rounds, selection
from procuregraph_evidence.decisions.contest import Contest
from procuregraph_mandate.decisions import fallback
from procuregraph_policy.decisions import engine
from procuregraph_shared.contracts import facts as f
from procuregraph_shared.contracts.base import Contract
from procuregraph_verifier.decisions import stop_loss, verdict

GRADED_ROWS_MAX = 5000
"""Far more than a mission grades. Exact statistics on a forged, huge count would never end."""


class UnknownRule(LookupError):
    pass


@dataclass(frozen=True)
class Rule:
    version: str
    inputs: type[Contract]
    decide: Callable[[Any], Any]
    recorded: Callable[[Any], Any]
    """Picks the output out of the fact, in the form that `decide` returns."""


RULES: dict[type[f.Decided], Rule] = {
    f.RoundsDecided: Rule(rounds.RULE, Contest, rounds.next_rounds, lambda fact: fact.rounds),
    f.ProviderSelected: Rule(
        selection.RULE, Contest, selection.select, lambda fact: fact.selection
    ),
    f.PolicyDecided: Rule(
        engine.RULE, engine.Situation, engine.evaluate, lambda fact: fact.decision
    ),
    f.TrancheChecked: Rule(
        stop_loss.RULE, stop_loss.Progress, stop_loss.should_stop, lambda fact: fact.stop
    ),
    f.OutcomeVerified: Rule(
        verdict.RULE, verdict.Delivery, verdict.judge, lambda fact: fact.quality
    ),
    f.OutcomeRemediated: Rule(
        verdict.REMEDY_RULE,
        verdict.Shortfall,
        verdict.remedy,
        lambda fact: (fact.remedy, fact.reason),
    ),
    f.FallbackDecided: Rule(
        fallback.RULE, fallback.Aftermath, fallback.decide, lambda fact: fact.fallback
    ),
}


@dataclass(frozen=True)
class Recomputed:
    rule: str
    inputs: Contract
    recorded: Any
    output: Any

    @property
    def agrees(self) -> bool:
        return bool(self.output == self.recorded)


def recompute(fact: f.Decided, **changes: Any) -> Recomputed:
    """With `changes` to its inputs, in their JSON form, this answers "what if".

    Raises `UnknownRule` for another version of the rule, and `ValueError` for bad inputs.
    """
    rule = RULES.get(type(fact))
    if rule is None or rule.version != fact.rule:
        raise UnknownRule(fact.rule)
    inputs = rule.inputs.model_validate(fact.inputs | changes)
    _check_counts(inputs.model_dump())
    try:
        return Recomputed(fact.rule, inputs, rule.recorded(fact), rule.decide(inputs))
    except (ArithmeticError, LookupError) as error:
        raise ValueError("the rule has no answer for these inputs") from error


def _check_counts(value: object) -> None:
    if isinstance(value, dict):
        if "correct" in value and not 0 <= value["correct"] <= value["n"] <= GRADED_ROWS_MAX:
            raise ValueError("a count of graded rows is impossible")
        value = list(value.values())
    if isinstance(value, list):
        for each in value:
            _check_counts(each)
