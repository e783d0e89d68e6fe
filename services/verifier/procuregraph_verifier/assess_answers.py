from procuregraph_shared.contracts.messages import PlanOrder, Proceed
from procuregraph_shared.runtime import Effects, Step, send
from procuregraph_verifier.assessing import assess, file_of


async def assess_answers(step: Step[Proceed]) -> Effects:
    """Between two purchases: mark what the last one left doubtful, for the next to buy."""
    return await assess(step, await file_of(step)) + send("plan_next_order", PlanOrder())
