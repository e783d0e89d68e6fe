"""How much a purchase reserves."""

from collections import Counter
from collections.abc import Sequence

from procuregraph_evidence.decisions.calls import PlannedCall
from procuregraph_shared.contracts.offers import Offer
from procuregraph_shared.domain.money import Micros


def reservation_for(
    offer: Offer, calls: Sequence[PlannedCall], funds: Micros, measured_cost: Micros | None
) -> Micros:
    """`measured_cost` is what auditions suggest for calls that are priced by the token."""
    sizes = Counter(len(call.row_ids) for call in calls)
    exposure = offer.exposure(sizes)
    wanted = exposure + offer.spare(sizes)
    if offer.tokens and measured_cost is not None:
        # Every call's bound added up is several times the cost, and would run into caps.
        expected = exposure + max(0, measured_cost - offer.cost(sizes))
        wanted = min(wanted, expected + measured_cost // 2 + offer.room_to_ask_again(sizes))
    return max(exposure, min(wanted, funds))
