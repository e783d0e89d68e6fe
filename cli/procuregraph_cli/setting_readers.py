"""Which services may be told a setting. Every way of running ProcureGraph asks here."""

import re

SERVICES = ("mandate", "evidence", "policy", "saga", "verifier", "narrator", "gateway")
PREFIX = "PROCUREGRAPH_"
PAYMENT_PREFIXES = ("PROCUREGRAPH_X402_", "PROCUREGRAPH_CARD_")
MODEL_PREFIX = "PROCUREGRAPH_MODEL_"
WITH_ROLES = frozenset({"mandate", "evidence", "verifier", "narrator"})

_OWNED = {
    **{f"{PREFIX}{service.upper()}_": frozenset({service}) for service in SERVICES},
    **dict.fromkeys(PAYMENT_PREFIXES, frozenset({"saga"})),
    MODEL_PREFIX: WITH_ROLES,
    "PROCUREGRAPH_APPROVAL_": frozenset({"policy"}),
    "OTEL_": frozenset(SERVICES),
}
_TUNING = re.compile(rf"{PREFIX}(\w+_(SECONDS|DAYS|BYTES)|(LOG|CRASH)_\w+)")


def is_tuning(name: str) -> bool:
    """Whether it is known to be no secret, and to concern every process."""
    return bool(_TUNING.fullmatch(name)) and not name.startswith(tuple(_OWNED))


def readers(name: str) -> frozenset[str]:
    """A PROCUREGRAPH_ setting that is not accounted for reaches nobody: it may be a secret."""
    if name.endswith("_DATABASE_URL") and name.startswith(PREFIX):
        return frozenset()  # Whatever starts a service gives it the address of its own role.
    for prefix, services in _OWNED.items():
        if name.startswith(prefix):
            return services
    if name.startswith(PREFIX):
        return frozenset(SERVICES if is_tuning(name) else ())
    # These would change how the saga connects to the database. Any other variable may be the one
    # that a provider's `api_key_env` names.
    return frozenset(() if name.startswith(("PGSSL", "PGTARGET")) else {"saga"})
