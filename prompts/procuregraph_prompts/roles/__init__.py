from typing import Any

from procuregraph_prompts.role import Role
from procuregraph_prompts.roles.buyer import BUYER
from procuregraph_prompts.roles.mandate_compiler import MANDATE_COMPILER
from procuregraph_prompts.roles.narrator import NARRATOR
from procuregraph_prompts.roles.outcome_verifier import OUTCOME_VERIFIER
from procuregraph_prompts.roles.provider_scout import PROVIDER_SCOUT

ROLES: dict[str, Role[Any, Any]] = {
    "mandate_compiler": MANDATE_COMPILER,
    "provider_scout": PROVIDER_SCOUT,
    "buyer": BUYER,
    "outcome_verifier": OUTCOME_VERIFIER,
    "narrator": NARRATOR,
}
