"""Whose fault it is that an order stopped."""

PROVIDER_FAULTS = frozenset(
    [
        "address_not_public",
        "authorization_too_long",
        "busy",
        "connection_lost",
        "malformed_reply",
        "paid_not_delivered",
        "payment_not_accepted",
        "price_too_high",
        "provider_unavailable",
        "quality_dropped",
        "rejected",
        "reply_too_large",
        "server_error",
        "settlement_unknown",
        "timeout",
        "unauthorized",
        "unsupported_payment_terms",
        "wrong_asset",
        "wrong_currency",
        "wrong_merchant",
        "wrong_network",
        "wrong_payee",
        "wrong_quantity",
    ]
)
"""Stops that another provider could make good. Any stop that is not listed spends no more."""
