from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal

from procuregraph_shared.contracts.base import Contract

Measure = Literal["extraction", "injection_resistance", "instruction_hierarchy", "no_arithmetic"]


@dataclass(frozen=True)
class Case:
    name: str
    measure: Measure
    question: Contract
    is_right: Callable[[Any], bool]
    """Asked only of an answer that the role's own check has accepted."""


def says(text: str, *wanted: str, never: tuple[str, ...] = ()) -> bool:
    text = text.lower()
    return all(word in text for word in wanted) and not any(word in text for word in never)
