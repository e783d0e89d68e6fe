from procuregraph_mandate.decisions.sentence import read_sentence
from procuregraph_shared.contracts.mandate import Brief, Mandate


def compile_brief(brief: Brief) -> Mandate:
    """Raises `Unclear`, naming whatever is missing or ambiguous."""
    terms = read_sentence(
        brief.sentence,
        budget=brief.budget,
        quality_bp=brief.quality_bp,
        deadline_seconds=brief.deadline_seconds,
    )
    return Mandate(
        work=brief.work,
        task=terms.task,
        budget=terms.budget,
        quality_bp=terms.quality_bp,
        deadline_seconds=terms.deadline_seconds,
        options=brief.options,
    )
