"""The verdict of format 1, which weighed each text alike. Its receipts still replay it."""

from procuregraph_shared.contracts.base import Contract
from procuregraph_shared.contracts.outcomes import Quality
from procuregraph_shared.domain.grading import score

RULE = "verdict/1"


class Counts(Contract):
    """Counts of rows. A row is labelled if it came back with one of the buyer's labels."""

    target_bp: int
    must_be_conclusive: bool
    check_rows: int
    checks_labelled: int
    checks_correct: int
    work_rows: int
    work_labelled: int


def judge(delivery: Counts) -> Quality:
    """Every unlabelled row counts as wrong, whether it is a check row or a work row.

    The check rows are a sample, so they may miss gaps in the work. The work can be no better
    than the accuracy of the labels that came, times the share of work rows that got one.
    """
    overall = score(delivery.checks_correct, delivery.check_rows)
    labelled = score(delivery.checks_correct, delivery.checks_labelled)

    def bounded(by_checks: int, by_labels: int) -> int:
        if delivery.work_labelled == delivery.work_rows:
            return by_checks
        return min(by_checks, by_labels * delivery.work_labelled // delivery.work_rows)

    measured = bounded(overall.measured_bp, labelled.measured_bp)
    low, high = bounded(overall.low_bp, labelled.low_bp), bounded(overall.high_bp, labelled.high_bp)
    target = delivery.target_bp
    return Quality(
        n=overall.n,
        correct=overall.correct,
        measured_bp=measured,
        low_bp=low,
        high_bp=high,
        target_bp=target,
        passed=(low if delivery.must_be_conclusive else measured) >= target,
        conclusive=low >= target or high < target,
    )
