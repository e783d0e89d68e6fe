"""Whether a mission that is open in a backup may have paid after the backup was taken."""

from collections.abc import Collection

from procuregraph_saga.decisions.records import UNKNOWN_PAYEE, Payment
from procuregraph_shared.contracts.offers import Offer
from procuregraph_shared.contracts.tokens import Usage


def may_have_paid(
    offers: Collection[Offer],
    searched: Collection[Offer],
    under_way: Collection[Payment],
    lost: Collection[Payment],
) -> bool:
    """A rail was `searched` for payments to some of its offers. `under_way` are the payments of
    its open reservations, as the backup has them."""
    if not offers:
        return True  # It had yet to discover its providers, so they could be anyone.
    if any(payment.held or payment.call_id is None for payment in under_way):
        return True
    for offer in offers:
        is_unseen = offer not in searched and offer.charge(1, Usage(1, 1)) > 0
        payees = {payment.payee.lower() for payment in lost if payment.rail == offer.rail}
        if is_unseen or payees & {offer.payee.lower(), UNKNOWN_PAYEE}:
            return True
    return False
