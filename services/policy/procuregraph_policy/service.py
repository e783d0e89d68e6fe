from procuregraph_policy.announce_approval import announce_approval
from procuregraph_policy.authorize_and_reserve import authorize_and_reserve
from procuregraph_policy.escalate import escalate
from procuregraph_policy.fund_mission import fund_mission
from procuregraph_policy.policy_block import policy_block
from procuregraph_policy.reconcile import reconcile

HANDLERS = (
    fund_mission,
    authorize_and_reserve,
    escalate,
    announce_approval,
    policy_block,
    reconcile,
)
