from procuregraph_shared.facts import OutcomeVerified
from procuregraph_shared.lookups import delivered_labels, mandate_of
from procuregraph_shared.messages import SUCCESS, Proceed
from procuregraph_shared.runtime import Effects, Step, insert, record, send
from procuregraph_shared.runtime.ledger import digest
from procuregraph_verifier.decisions.verdict import RULE, Delivery, judge

_CHECKS = """
    SELECT known.id, known.label FROM evidence.check_rows checks, gateway.answers known
    WHERE checks.mission_id = $1 AND known.workload_id = checks.workload_id
        AND known.id = ANY(checks.row_ids)
"""


async def verify_outcome(step: Step[Proceed]) -> Effects:
    """Grade the check rows that were hidden in the very calls that delivered the work."""
    mandate = await mandate_of(step)
    (work_rows,) = await step.row(
        "SELECT work_rows FROM gateway.briefs WHERE mission_id = $1", step.run_id
    )
    labels = await delivered_labels(step.db, step.run_id)
    checks = await step.db.fetch(_CHECKS, step.run_id)
    work = [labels.get(row) for row in range(work_rows)]
    delivery = Delivery(
        target_bp=mandate.quality_bp,
        must_be_conclusive=mandate.options.conclusive,
        check_rows=len(checks),
        checks_labelled=sum(row in labels for row, _ in checks),
        checks_correct=sum(labels.get(row) == label for row, label in checks),
        work_rows=work_rows,
        work_labelled=work_rows - work.count(None),
    )
    quality = judge(delivery)
    verified = OutcomeVerified(
        rule=RULE, inputs=delivery.model_dump(), quality=quality, labels_sha256=digest(work)
    )
    return (
        record(verified)
        + insert("verifier.verdicts", {"mission_id": step.run_id, "quality": quality})
        + (send("reconcile", SUCCESS) if quality.passed else send("remediate_outcome", Proceed()))
    )
