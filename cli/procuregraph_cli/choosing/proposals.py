"""Picks a few models, from cheap to strong, for someone who has a key and no catalogue."""

import os

from procuregraph_cli.choosing.checking import Checked, checked, in_words
from procuregraph_cli.commands import BadInput
from procuregraph_cli.connection import Connection
from procuregraph_shared.contracts.choices import ModelChoice
from procuregraph_shared.models.vendors import VENDORS, first_set

# Each rung has its stand-ins, since models retire and not every key reaches every model.
RUNGS = {
    "openai": (
        ("gpt-6-luna", "gpt-5.6-luna", "gpt-5.4-nano", "gpt-4o-mini"),
        ("gpt-6.1-terra", "gpt-5.4-mini", "gpt-4.1-mini"),
        ("gpt-6.2-sol", "gpt-6-sol", "gpt-5.4", "gpt-4.1", "gpt-4o"),
    ),
    "anthropic": (
        ("claude-haiku-5-5", "claude-haiku-4-5"),
        ("claude-sonnet-5-6", "claude-sonnet-5", "claude-sonnet-4-6", "claude-sonnet-4-5"),
        ("claude-opus-5-6", "claude-opus-5", "claude-opus-4-8"),
    ),
    "gemini": (
        ("gemini-3.5-flash-lite", "gemini-3.1-flash-lite", "gemini-2.5-flash-lite"),
        ("gemini-3.8-flash", "gemini-3.5-flash", "gemini-2.5-flash"),
        ("gemini-4-neon", "gemini-3.1-pro-preview", "gemini-2.5-pro"),
    ),
    "openrouter": (
        ("openai/gpt-6-luna", "mistralai/mistral-small-2603", "openai/gpt-4o-mini"),
        ("google/gemini-3.8-flash", "openai/gpt-5.4-mini", "openai/gpt-4.1-mini"),
        ("anthropic/claude-sonnet-5.6", "openai/gpt-6-sol", "openai/gpt-4.1"),
    ),
    "mistral": (("ministral-8b-latest",), ("mistral-small-latest",), ("mistral-medium-latest",)),
}


def vendors_with_keys() -> list[str]:
    return [name for name in RUNGS if first_set(VENDORS[name].key_variables, os.environ)]


def propose(connection: Connection) -> Checked:
    """From the first vendor whose key works, so that rows go to no more vendors than needed."""
    problems = []
    for vendor in vendors_with_keys():
        rungs = [[f"{vendor}/{name}" for name in rung] for rung in RUNGS[vendor]]
        found = checked(connection, [ModelChoice(model=name) for rung in rungs for name in rung])
        usable = {choice.model: (choice, check) for choice, check in found if not check.problem}
        firsts = (next((name for name in rung if name in usable), None) for rung in rungs)
        if proposed := [usable[name] for name in firsts if name]:
            return proposed
        problems.append(in_words(*found[0]))
    heading = "No provider is set up, and none of the usual models can be used with your keys."
    raise BadInput("\n".join([heading, *problems, "Name a model with --model VENDOR/NAME."]))
