from procuregraph_prompts.settings import is_on
from procuregraph_shared.contracts.facts import OutcomeVerified
from procuregraph_shared.contracts.messages import SUCCESS, Proceed
from procuregraph_shared.graders import count_right, grader_for
from procuregraph_shared.reading.lookups import delivered_labels, mandate_of, work_ids_of
from procuregraph_shared.runtime import NOTHING, Effects, Step, insert, record, send
from procuregraph_shared.runtime.ledger import digest
from procuregraph_verifier.decisions.mistakes import count_mistakes
from procuregraph_verifier.decisions.verdict import RULE, Delivery, judge

# Subqueries, because the planner takes every array for ten rows and would join them pair by pair.
_CHECKS = """
    SELECT known.id, known.label,
        known.id IN (SELECT unnest(row_ids) FROM verifier.results WHERE mission_id = $1) AS bought
    FROM evidence.check_rows checks, gateway.answers known
    WHERE checks.mission_id = $1 AND known.workload_id = checks.workload_id
        AND known.id = ANY(checks.row_ids)
"""


async def verify_outcome(step: Step[Proceed]) -> Effects:
    """Grade the check rows that were hidden in the very calls that delivered the work."""
    mandate = await mandate_of(step)
    labels = await delivered_labels(step.db, step.run_id)
    checks = await step.db.fetch(_CHECKS, step.run_id)
    work = [labels.get(row) for row in await work_ids_of(step)]
    delivery = Delivery(
        target_bp=mandate.quality_bp,
        must_be_conclusive=mandate.options.conclusive,
        check_rows=len(checks),
        checks_labelled=sum(row in labels for row, _, _ in checks),
        checks_correct=count_right(
            mandate.work, ((labels.get(r), known) for r, known, _ in checks)
        ),
        work_rows=len(work),
        work_labelled=len(work) - work.count(None),
    )
    quality = judge(delivery)
    verified = OutcomeVerified(
        rule=RULE, inputs=delivery.model_dump(), quality=quality, labels_sha256=digest(work)
    )
    grader = grader_for(mandate.work)
    graded = [(known, labels.get(row)) for row, known, bought in checks if bought]
    # Free-text answers are part of the user's rows, and so stay out of the ledger.
    mistakes = record(count_mistakes(graded, grader.is_right)) if grader.closed else NOTHING
    return (
        record(verified)
        + mistakes
        + insert("verifier.verdicts", {"mission_id": step.run_id, "quality": quality})
        + (
            send("close_mission", SUCCESS)
            if quality.passed
            else send("remediate_outcome", Proceed())
        )
        + (send("explain_verdict", Proceed()) if is_on("outcome_verifier") else NOTHING)
    )
