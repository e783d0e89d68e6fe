"""Asks the rules that plugins add."""

import logging
from collections.abc import Callable

from pydantic import TypeAdapter

from procuregraph_policy.decisions.engine import Objection, Situation
from procuregraph_shared import plugins

log = logging.getLogger(__name__)

Rule = Callable[[Situation], Objection | None]

_ANSWER: TypeAdapter[Objection | None] = TypeAdapter(Objection | None)


def with_objections(situation: Situation) -> Situation:
    rules: dict[str, Rule] = plugins.load("rules")
    said = {name: _ask(name, rule, situation) for name, rule in rules.items()}
    return situation.model_copy(update={"objections": said})


def _ask(name: str, rule: Rule, situation: Situation) -> Objection | None:
    try:
        # With a copy, it cannot change what the other rules are about to see.
        return _ANSWER.validate_python(rule(situation.model_copy(deep=True)))
    except Exception as error:
        log.warning("the rule %s failed with %s", name, type(error).__name__)
        return Objection(code="plugin_rule_failed")
