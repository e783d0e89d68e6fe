"""The missions that the release leaves in its database, and how each must end."""

from dataclasses import dataclass, field

from tests.release.rows import tickets

PRICE = "0.002"


@dataclass(frozen=True)
class Stop:
    """A mission's message is left at `node`. With a fact, the step dies around storing that."""

    node: str
    in_purchase: bool = False
    before: str | None = None
    after: str | None = None
    skip: int = 0
    """How many times that fact is stored first."""
    of_follow_on: bool = False


@dataclass(frozen=True)
class Scenario:
    name: str
    stop: Stop | None = None
    left: str = "running"
    """Its status when the release stops."""
    ends: str | None = "completed"
    """None where only its merged result is promised."""
    rail: str = "metered"
    offer: dict = field(default_factory=dict)
    switches: dict = field(default_factory=dict)
    options: dict = field(default_factory=dict)
    after: str | None = None
    quality_bp: int | None = None
    all_right: bool = True
    known: int = 180
    work: int = 40

    @property
    def file(self):
        return tickets(self.name, self.known, self.work)

    @property
    def runner_up(self):
        return f"{self.name}_next" if self.options.get("fallback") else None


def _at(node, in_purchase=False, **more):
    return Scenario(f"at_{node}", Stop(node, in_purchase), **more)


def _paying(name, rail, node, **when):
    return Scenario(name, Stop(node, in_purchase=True, **when), rail=rail)


# Auditions are free trials, so that a vendor's count of paid calls starts with the purchase.
_TRIAL = {"trial": True}
_FALLS_BACK = {"options": {"fallback": True}, "offer": _TRIAL | {"price": "0.001", "batch": 20}}
_DIES = _FALLS_BACK | {"switches": {"after": 2, "fault": "never_settles"}}
_SLIPS = {"offer": _TRIAL, "switches": {"degrades_after": 60}, "all_right": False}
_ATTACK = {"options": {"attack": True}}

FINISHED = [
    *(
        Scenario(f"paid_{rail}", left="completed", rail=rail)
        for rail in ("x402", "card", "metered")
    ),
    Scenario("missed_target", left="failed", ends="failed", **_SLIPS),
    Scenario("fell_back", left="failed", ends="failed", **_DIES),
    # Its follow-on buys suspect rows again, so the two missions' labels overlap.
    Scenario(
        "fell_back_on_quality",
        left="failed",
        ends="failed",
        known=900,
        work=300,
        options={"fallback": True},
        offer={"price": "0.001", "batch": 100},
        switches={"degrades_after": 300},
        quality_bp=9000,  # At the usual 70%, a fall to 50% can go unnoticed by luck.
        all_right=False,
    ),
]

UNFINISHED = [
    Scenario("only_created", left="created"),
    Scenario("paused", Stop("check_tranche"), left="paused", rail="x402"),
    Scenario("needs_approval", left="waiting", offer=_TRIAL | {"price": "0.02"}),
    Scenario(
        "follow_on_in_flight",
        Stop("check_tranche", of_follow_on=True),
        left="failed",
        ends="failed",
        **_DIES,
    ),
    Scenario("fallback_undecided", Stop("consider_fallback"), ends=None, **_DIES),
    Scenario("yet_to_fall_back", Stop("propose_payment"), ends=None, **_DIES),
    Scenario("after_paused", left="waiting", after="paused"),
    Scenario("after_follow_on", left="waiting", after="follow_on_in_flight"),
    Scenario("x402_mid_audition", Stop("execute_payment", before="call.ended"), rail="x402"),
    _paying("x402_signed_unsent", "x402", "execute_payment", after="payment.opened", skip=1),
    _paying("x402_paid_reply_lost", "x402", "execute_payment", before="call.ended", skip=1),
    _paying("x402_paid_unbooked", "x402", "confirm_settlement"),
    _paying("card_issued_unrecorded", "card", "prepare_rail", before="card.changed"),
    _paying("card_charged_unrecorded", "card", "prepare_rail", before="card.changed", skip=1),
    _paying("card_still_open", "card", "retire_credential"),
    _paying("metered_stored_unsent", "metered", "execute_payment", after="payment.opened", skip=1),
    _paying("metered_between_calls", "metered", "execute_payment", after="call.ended"),
    _at("compile_mandate"),
    _at("fund_mission"),
    _at("discover_providers"),
    _at("plan_evidence"),
    _at("assess_evidence_quorum"),
    _at("run_audition"),
    _at("grade_audition"),
    _at("select_provider"),
    _at("propose_payment"),
    _at("authorize_and_reserve", in_purchase=True),
    _at("prepare_rail", in_purchase=True),
    _at("execute_payment", in_purchase=True),
    _at(
        "reconcile_rail_status",
        rail="x402",
        offer=_TRIAL,
        switches={"fault": "paid_then_502", "times": 1, "serves_resend": True},
    ),
    _at("check_tranche"),
    _at("retire_credential", in_purchase=True),
    _at("parse_provider_response"),
    _at("record_injection_flag"),
    _at("demo_attack_gate"),
    _at("propose_payment_attack", **_ATTACK),
    _at("policy_block", **_ATTACK),
    _at("verify_outcome"),
    _at("remediate_outcome", ends="failed", **_SLIPS),
    _at("reconcile"),
    _at("narrate", left="completed"),
]

SCENARIOS = [*FINISHED, *UNFINISHED]
