from procuregraph_shared.contracts.facts import ProposalBlocked
from procuregraph_shared.contracts.messages import Block, PlanOrder
from procuregraph_shared.domain.money import format_dollars
from procuregraph_shared.procedures import policy_db
from procuregraph_shared.procedures.cases import open_case
from procuregraph_shared.runtime import Effects, Step, record, send


async def policy_block(step: Step[Block]) -> Effects:
    block, proposal = step.message, step.message.proposal
    effects = record(
        ProposalBlocked(
            proposal_id=proposal.id,
            provider=proposal.provider,
            purpose=proposal.purpose,
            amount=proposal.amount,
            codes=block.codes,
            security=block.security,
        )
    )
    if block.security:
        effects += policy_db.revoke_mission(mission_id=step.run_id) + open_case(
            "incident",
            "simulated_attack" if proposal.purpose == "attack" else "security_block",
            mission_id=step.run_id,
            subject=proposal.id,
            provider=proposal.provider,
            amount=proposal.amount,
        )

    detail = (
        f"${format_dollars(proposal.amount)} to {proposal.provider} was not allowed: "
        + ", ".join(block.codes)
    )
    stop = "security_block" if block.security else block.codes[0]
    return effects + send(
        "plan_next_order", PlanOrder(order_id=proposal.id, stop=stop, detail=detail)
    )
