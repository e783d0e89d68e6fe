from procuregraph_narrator.story import tell
from procuregraph_shared.lookups import events_of
from procuregraph_shared.messages import Proceed
from procuregraph_shared.runtime import Effects, Step, insert


async def narrate(step: Step[Proceed]) -> Effects:
    """A follow-on is decided after the end, so a mission may be narrated more than once."""
    query = "SELECT coalesce(max(seq), 0) FROM narrator.lines WHERE mission_id = $1"
    told = await step.db.fetchval(query, step.run_id)
    lines = (
        {"mission_id": step.run_id, "seq": event.seq, "text": tell(event.fact)}
        for event in await events_of(step.db, step.run_id, after=told)
    )
    return insert("narrator.lines", *lines)
