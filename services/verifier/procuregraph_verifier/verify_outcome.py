import asyncio

from procuregraph_prompts.settings import is_on
from procuregraph_shared.contracts.facts import MissionCreated, OutcomeVerified
from procuregraph_shared.contracts.messages import SUCCESS, Proceed
from procuregraph_shared.graders import grader_for, tally_of
from procuregraph_shared.runtime import NOTHING, Effects, Step, insert, record, send, sql
from procuregraph_shared.runtime.ledger import digest
from procuregraph_shared.runtime.topology import Exit
from procuregraph_verifier.assessing import File, assess, file_of
from procuregraph_verifier.decisions.caveats import caveats
from procuregraph_verifier.decisions.mistakes import count_mistakes
from procuregraph_verifier.decisions.verdict import RULE, Delivery, Work, judge

_EARLIER_ROWS = """
    SELECT (body::jsonb #>> '{data,file_rows,earlier}')::int FROM runtime.ledger
    WHERE run_id = $1 AND seq = 1 AND type = $2
"""
_DROP_RANKING = "DELETE FROM verifier.rankings WHERE mission_id = ($1->>'id')::uuid"


async def verify_outcome(step: Step[Proceed]) -> Effects:
    """One verdict on the whole file. Each check row went wherever the work beside it went."""
    file = await file_of(step)
    earlier_rows = await step.reads.value(_EARLIER_ROWS, step.run_id, MissionCreated.type)
    verified = await asyncio.to_thread(_verdict, file, earlier_rows or 0)
    quality = verified.quality
    is_poor = any(each.poor_work for each in file.purchases)
    fell_short = not step.halt and (not quality.passed or len(file.purchases) > 1)
    if is_poor or fell_short:
        onward = send("remediate_outcome", Proceed())
    else:
        onward = send("close_mission", Exit(reason=step.halt) if step.halt else SUCCESS)
    return (
        await assess(step, file)
        + record(verified)
        + _mistakes(file)
        + insert("verifier.verdicts", {"mission_id": step.run_id, "quality": quality})
        + (sql(_DROP_RANKING, id=step.run_id) if file.mandate.is_mix else NOTHING)
        + onward
        + (send("explain_verdict", Proceed()) if is_on("outcome_verifier") else NOTHING)
    )


def _verdict(file: File, earlier_rows: int) -> OutcomeVerified:
    mandate, values = file.mandate, file.sheet.values
    work = [values[row] for row in file.work_ids]
    graded = [(values[row], known) for row, known in file.known.items()]
    delivery = Delivery(
        **dict(file.aims),
        must_be_conclusive=mandate.options.conclusive,
        provenance=file.plan.provenance,
        checks=tally_of(mandate.work, graded, lambda _: True),
        checks_labelled=sum(given is not None for given, _ in graded),
        work=Work.of(
            work, map(file.sheet.file_rows, file.work_ids), grader_for(mandate.work).closed
        ),
    )
    quality = judge(delivery).model_copy(update={"caveats": list(caveats(delivery, earlier_rows))})
    return OutcomeVerified(
        rule=RULE, inputs=delivery.model_dump(), quality=quality, labels_sha256=digest(work)
    )


def _mistakes(file: File) -> Effects:
    grader, sheet = grader_for(file.mandate.work), file.sheet
    if not grader.closed:
        return NOTHING  # Free-text answers are part of the user's rows, so stay out of the ledger.
    bought = [(known, sheet.values[row]) for row, known in file.known.items() if sheet.origins[row]]
    return record(count_mistakes(bought, grader.is_right))
