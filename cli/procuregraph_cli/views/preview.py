"""What a person confirms."""

from collections.abc import Iterator
from pathlib import Path

from rich.table import Table
from rich.text import Text

from procuregraph import Preview
from procuregraph_cli.terminal import fields, table, text
from procuregraph_cli.views.words import count, spaced, span, usd
from procuregraph_shared.domain.grading import percent

_GOALS = {"cheapest": "cheapest", "best": "most accurate", "fastest": "fastest"}


def describe(preview: Preview, out: Path | None, play_money: bool) -> list[Table | Text | str]:
    quotes = [
        (quote.provider, quote.rail, usd(quote.audition_cost_max), usd(quote.cost))
        for quote in sorted(preview.quotes, key=lambda quote: quote.cost)
    ]
    return [
        fields(_mandate(preview, out, play_money)),
        "",
        text("These providers may receive rows", "bold"),
        table(["Provider", "Paid by", ">Audition, at most", ">Whole job"], quotes),
        "",
        fields(_outlook(preview)),
    ]


def _mandate(preview: Preview, out: Path | None, play_money: bool) -> Iterator[tuple[str, object]]:
    options, work = preview.options, preview.workload
    yield "Task", preview.task
    conclusively = ", shown conclusively" * options["conclusive"]
    yield "Quality", f"at least {percent(preview.quality_bp)} right{conclusively}"
    yield "Budget", f"at most {usd(preview.budget)}{' of play money' * play_money}"
    if preview.deadline_seconds:
        yield "Deadline", f"{span(preview.deadline_seconds)} from the start"
    if not options["compare_only"]:
        fallback = ", then the runner-up if it falls short" * options["fallback"]
        yield "Choice", f"the {_GOALS[options['goal']]} that is likely to pass{fallback}"
    if options["reuse_prior"]:
        yield "Auditions", "skipped if there are recent ones for the same task"
    texts = ", ".join(f'"{name}"' for name in work.text_columns)
    answers = count(work.labels, "label") if work.labels else "free-text answers"
    yield "Columns", f'text from {texts}; {answers} in "{work.label_column}"'
    filled = f"; {work.filled_from_key:,} more are filled from the key" * bool(work.filled_from_key)
    yield "Work", f"{count(work.work_rows, 'different text')} to label{filled}"
    yield (
        "Known",
        f"{count(work.known_rows, 'row')}: {preview.audition_rows} for auditions, "
        f"{preview.check_rows} as hidden checks, {preview.example_rows:,} shared with their "
        "answers as examples",
    )
    if out:
        yield "Output", f"{out}{', which will be replaced' * out.exists()}"


def _outlook(preview: Preview) -> Iterator[tuple[str, object]]:
    auditions = min(preview.budget, sum(quote.audition_cost_max for quote in preview.quotes))
    low, high = (pick(quote.cost for quote in preview.quotes) for pick in (min, max))
    job = usd(low) if low == high else f"{usd(low)} to {usd(high)}"
    if preview.options["compare_only"]:
        yield "Projected", f"up to {usd(auditions)} for auditions, and nothing more"
    else:
        yield "Projected", f"{job} for the job, and up to {usd(auditions)} for auditions"
    for provider, why in preview.left_out.items():
        yield "Left out", f"{provider} ({spaced(why)})"
    for warning in preview.warnings:
        yield "Warning", text(warning, "yellow")
