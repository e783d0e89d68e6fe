from procuregraph_evidence.decisions.rounds import RULE, next_rounds
from procuregraph_evidence.queries import contest_of
from procuregraph_shared.contracts.facts import RoundsDecided
from procuregraph_shared.contracts.messages import Proceed, RunAudition
from procuregraph_shared.runtime import NOTHING, Effects, Step, record, send
from procuregraph_shared.runtime.topology import Exit


async def assess_evidence_quorum(step: Step[Proceed]) -> Effects:
    """The join. Only the last audition to arrive decides, and it decides from them all."""
    if not await step.is_last_branch():
        return NOTHING
    contest = await contest_of(step)
    rounds = next_rounds(contest)
    decided = record(RoundsDecided(rule=RULE, inputs=contest.model_dump(), rounds=rounds))
    if rounds:
        auditions = (send("run_audition", RunAudition(**each.model_dump())) for each in rounds)
        return sum(auditions, decided)
    if any(standing.n for standing in contest.standings):
        return decided + send("select_provider", Proceed())

    failures = [f"{s.offer.provider}: {s.failure}" for s in contest.standings if s.rounds]
    if failures:
        end = Exit(reason="all_auditions_failed", detail=", ".join(failures))
    else:
        detail = "the budget cannot cover both an audition and the job; raise it"
        end = Exit(reason="budget_too_small", detail=detail)
    return decided + send("close_mission", end)
