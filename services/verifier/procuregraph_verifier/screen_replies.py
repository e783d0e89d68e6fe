import asyncio

from procuregraph_prompts.consulting import consult
from procuregraph_prompts.roles.buyer import BUYER, REPLY_CHARS_MAX, ProviderReply
from procuregraph_prompts.settings import is_on
from procuregraph_shared.contracts.facts import InjectionFlagged
from procuregraph_shared.contracts.messages import RecordFlags
from procuregraph_shared.runtime import NOTHING, Effects, Step, record

PROVIDERS_MAX = 10

# The providers of purchases are read first, then those that said most.
_REMARKS = """
    SELECT provider, left(string_agg(DISTINCT text, E'\\n'), $2) AS reply
    FROM saga.untrusted_text WHERE mission_id = $1 GROUP BY provider
    ORDER BY provider IN (SELECT provider FROM saga.purchases WHERE mission_id = $1) DESC,
        sum(length(text)) DESC, provider
    LIMIT $3
"""


async def screen_replies(step: Step[RecordFlags]) -> Effects:
    """Aside from the flow, so a slow model costs a mission none of its time. It only adds flags."""
    if not is_on("buyer"):
        return NOTHING
    remarks = await step.db.fetch(_REMARKS, step.run_id, REPLY_CHARS_MAX, PROVIDERS_MAX)
    outcomes = await asyncio.gather(
        *(consult(step, BUYER, ProviderReply(reply=row["reply"])) for row in remarks)
    )
    effects = NOTHING
    for (provider, _), outcome in zip(remarks, outcomes, strict=True):
        effects += record(outcome.fact)
        found = outcome.answer.flags if outcome.answer else []
        if new := sorted(set(found) - set(step.message.flags.get(provider, ()))):
            effects += record(InjectionFlagged(provider=provider, flags=list(new)))
    return effects
