from procuregraph_narrator.story import tell
from procuregraph_prompts.settings import is_on
from procuregraph_shared.contracts.messages import Proceed, Retell
from procuregraph_shared.reading.lookups import events_of
from procuregraph_shared.runtime import Effects, Step, insert, send


async def narrate(step: Step[Proceed]) -> Effects:
    """A follow-on of format 1 is decided after the end, so a mission may be narrated twice."""
    query = "SELECT coalesce(max(seq), 0) FROM narrator.lines WHERE mission_id = $1"
    told = await step.reads.value(query, step.run_id)
    events = await events_of(step.db, step.run_id, after=told)
    lines = ({"mission_id": step.run_id, "seq": e.seq, "text": tell(e.fact)} for e in events)
    effects = insert("narrator.lines", *lines)
    if events and is_on("narrator"):
        return effects + send("retell_story", Retell(after=told, last=events[-1].seq))
    return effects
