"""How a mission goes on when buying stops short."""

from typing import Any

from procuregraph_shared.contracts.messages import Proceed
from procuregraph_shared.runtime import Effects, Step, send
from procuregraph_shared.runtime.topology import Exit

_HAS_BOUGHT = "SELECT EXISTS (SELECT FROM verifier.answers WHERE mission_id = $1 AND place > 0)"


async def end_buying(step: Step[Any], failure: Exit) -> Effects:
    """If the mission has bought any work, the verdict decides how it ends, and not `failure`."""
    if await step.reads.value(_HAS_BOUGHT, step.run_id):
        return send("parse_provider_response", Proceed())
    return send("wind_up", failure)
