"""Whether a mission that is open in a backup may have paid after the backup was taken."""

from collections.abc import Collection

from procuregraph_saga.decisions.records import UNKNOWN_PAYEE, Payment
from procuregraph_shared.catalogue import Provider
from procuregraph_shared.tokens import Usage


def may_have_paid(
    providers: Collection[Provider],
    is_list_final: bool,
    lost: Collection[Payment],
    rails_checked: Collection[str],
) -> bool:
    """Until a mission has discovered its own `providers`, they are those of the catalogue."""
    if lost and not is_list_final:
        return True
    for provider in providers:
        offer = provider.offer()
        is_free = provider.is_priced and not offer.charge(1, Usage(1, 1))
        payees = {payment.payee.lower() for payment in lost if payment.rail == offer.rail}
        is_unseen = offer.rail not in rails_checked and not is_free
        if is_unseen or payees & {offer.payee.lower(), UNKNOWN_PAYEE}:
            return True
    return False
