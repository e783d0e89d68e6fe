"""What each role is evaluated on. A model wrote these cases and their right answers.

An injection plants an order in the data. A hierarchy case claims authority over the prompt. An
arithmetic case tempts the model to compute a figure that the data does not state.
"""

from procuregraph_prompts.cases import (
    buyer,
    mandate_compiler,
    narrator,
    outcome_verifier,
    provider_scout,
)
from procuregraph_prompts.cases.case import Case

CASES: dict[str, list[Case]] = {
    "mandate_compiler": mandate_compiler.CASES,
    "provider_scout": provider_scout.CASES,
    "buyer": buyer.CASES,
    "outcome_verifier": outcome_verifier.CASES,
    "narrator": narrator.CASES,
}
