"""The inputs of a verdict on accuracy alone, for a file without repeats."""

from procuregraph_shared.contracts.outcomes import Provenance
from procuregraph_shared.domain.repeats import Spread
from procuregraph_shared.domain.tallies import Tally
from procuregraph_verifier.decisions.verdict import Delivery, Work


def delivery_of(checks: Tally, target_bp: int, rows: int) -> Delivery:
    return Delivery(
        target_bp=target_bp,
        must_be_conclusive=False,
        provenance=Provenance(),
        checks=checks,
        checks_labelled=checks.n,
        work=Work(
            texts=rows, texts_labelled=rows, blank_rows=0, spread=Spread(rows=rows, squares=rows)
        ),
    )
