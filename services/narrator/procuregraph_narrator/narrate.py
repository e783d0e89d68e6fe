from procuregraph_narrator.story import tell
from procuregraph_shared.lookups import events_of
from procuregraph_shared.messages import Proceed
from procuregraph_shared.runtime import Effects, Step, insert


async def narrate(step: Step[Proceed]) -> Effects:
    lines = (
        {"mission_id": step.run_id, "seq": event.seq, "text": tell(event.fact)}
        for event in await events_of(step.db, step.run_id)
    )
    return insert("narrator.lines", *lines)
