from procuregraph_evidence.decisions.selection import RULE, select
from procuregraph_evidence.queries import contest_of
from procuregraph_shared.contracts.facts import ProviderSelected
from procuregraph_shared.contracts.messages import SUCCESS, Proceed, Propose
from procuregraph_shared.runtime import Effects, Step, record, send
from procuregraph_shared.runtime.topology import Exit


async def select_provider(step: Step[Proceed]) -> Effects:
    contest = await contest_of(step)
    selection = select(contest)
    decided = record(ProviderSelected(rule=RULE, inputs=contest.model_dump(), selection=selection))
    if contest.compare_only:
        return decided + send("close_mission", SUCCESS)
    if selection.winner is None:
        return decided + send(
            "close_mission", Exit(reason="no_feasible_provider", detail=selection.why)
        )
    return decided + send("propose_payment", Propose(provider=selection.winner))
