from procuregraph_shared.contracts.facts import OutcomeRemediated
from procuregraph_shared.contracts.messages import Proceed
from procuregraph_shared.domain.grading import percent
from procuregraph_shared.procedures.cases import open_case
from procuregraph_shared.runtime import Effects, Step, record, send
from procuregraph_shared.runtime.topology import Exit
from procuregraph_verifier.decisions.verdict import REMEDY_RULE, Shortfall, remedy


async def remediate_outcome(step: Step[Proceed]) -> Effects:
    purchase = await step.reads.row(
        "SELECT * FROM saga.purchases JOIN verifier.verdicts USING (mission_id)"
        " WHERE mission_id = $1",
        step.run_id,
    )
    shortfall = Shortfall(quality=purchase["quality"], stop=purchase["stop"])
    action, reason = remedy(shortfall)
    effects = record(
        OutcomeRemediated(
            rule=REMEDY_RULE, inputs=shortfall.model_dump(), remedy=action, reason=reason
        )
    )
    if action == "claim_refund" and purchase["spent"] > 0:
        effects += open_case(
            "refund_claim",
            reason,
            mission_id=step.run_id,
            subject=purchase["reservation_id"],
            provider=purchase["provider"],
            amount=purchase["spent"],
        )
    quality = shortfall.quality
    detail = (
        f"the purchase from {purchase['provider']} stopped early"
        if shortfall.stop
        else f"{purchase['provider']}'s work measured {percent(quality.measured_bp)} "
        f"({percent(quality.low_bp)} to {percent(quality.high_bp)}) "
        f"against a target of {percent(quality.target_bp)}"
    )
    return effects + send("close_mission", Exit(reason=reason, detail=detail))
