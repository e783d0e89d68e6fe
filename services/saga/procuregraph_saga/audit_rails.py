from functools import partial

from procuregraph_saga import queries
from procuregraph_saga.outside import Outside
from procuregraph_saga.rails.rail import RailError
from procuregraph_shared.contracts.facts import RailsAudited
from procuregraph_shared.contracts.messages import Proceed
from procuregraph_shared.runtime import Effects, Step, record


async def audit_rails(outside: Outside, step: Step[Proceed]) -> Effects:
    counts = await step.db.fetch("SELECT rail, count(*) FROM saga.payments GROUP BY rail")
    problems = []
    for name in sorted({*outside.rails, *(rail for rail, _ in counts)}):
        try:
            found = await outside.rails[name].audit(
                partial(queries.payments, step.db, "rail = $1", name)
            )
        except RailError as error:
            found = [f"it could not be checked ({error.code})"]
        problems += [f"{name}: {problem}" for problem in found]
    provable = sum(count for rail, count in counts if outside.rails[rail].has_witness)
    return record(RailsAudited(payments_checked=provable, problems=problems))
