from procuregraph_narrator.story import tell
from procuregraph_prompts.consulting import consult
from procuregraph_prompts.roles.narrator import EVENTS_AT_ONCE, NARRATOR, Events, Told
from procuregraph_prompts.settings import is_on
from procuregraph_shared.contracts import facts as f
from procuregraph_shared.contracts.messages import Retell
from procuregraph_shared.reading.lookups import events_of
from procuregraph_shared.runtime import NOTHING, Effects, Step, insert, record

EVENTS_MAX = 60

# A large purchase has thousands of calls and payments. Those keep their plain sentences.
MILESTONES = (
    f.MandateCompiled,
    f.ProvidersDiscovered,
    f.EvidenceReused,
    f.ProviderSelected,
    f.ApprovalRequested,
    f.ApprovalDecided,
    f.ProposalBlocked,
    f.TrancheChecked,
    f.CaseOpened,
    f.InjectionFlagged,
    f.OutcomeVerified,
    f.OutcomeRemediated,
    f.MissionEnded,
    f.FallbackDecided,
)


async def retell_story(step: Step[Retell]) -> Effects:
    """The model sees the plain sentences alone, and its lines are kept beside them."""
    if not is_on("narrator"):
        return NOTHING
    span = step.message
    events = await events_of(step.db, step.run_id, after=span.after, limit=span.last - span.after)
    chosen = [event for event in events if isinstance(event.fact, MILESTONES)][-EVENTS_MAX:]
    effects = NOTHING
    for start in range(0, len(chosen), EVENTS_AT_ONCE):
        batch = chosen[start : start + EVENTS_AT_ONCE]
        plain = [Told.model_construct(seq=event.seq, text=tell(event.fact)) for event in batch]
        outcome = await consult(step, NARRATOR, Events(events=plain))
        effects += record(outcome.fact)
        if outcome.answer is None:
            break
        lines = ({"mission_id": step.run_id, **line.model_dump()} for line in outcome.answer.lines)
        effects += insert("narrator.retellings", *lines)
    return effects
