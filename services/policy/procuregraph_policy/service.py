from procuregraph_policy.announce_approval import announce_approval
from procuregraph_policy.authorize_and_reserve import authorize_and_reserve
from procuregraph_policy.close_mission import close_mission
from procuregraph_policy.escalate import escalate
from procuregraph_policy.fund_mission import fund_mission
from procuregraph_policy.policy_block import policy_block

HANDLERS = (
    fund_mission,
    authorize_and_reserve,
    escalate,
    announce_approval,
    policy_block,
    close_mission,
)
