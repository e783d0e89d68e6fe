"""How good a mission's work is, on what grounds, and what it got wrong."""

from collections.abc import Iterator

from rich.table import Table
from rich.text import Text

from procuregraph.mistakes import LabelRecord, Mistakes
from procuregraph.models import Figure, Mission, Quality, Score
from procuregraph_cli.terminal import fields, table, text
from procuregraph_cli.views.words import count, excerpt, interval, measure, share
from procuregraph_shared.domain.grading import PERFECT_BP, percent

Lines = Iterator[tuple[str, object]]

_MISTAKES_SHOWN = 3


def verdict(mission: Mission) -> Lines:
    """How good the labels are is one thing, and how many came is another."""
    quality, delivered = mission.quality, mission.delivered
    has_gaps = not mission.rows or mission.rows.blank
    is_partial = quality and delivered and has_gaps and quality.measured_bp < delivered.measured_bp
    if delivered and (is_partial or not quality):
        figure = (share(delivered.measured_bp), "bold")
        yield "Quality", Text.assemble(figure, " of the delivered labels are right")
        yield "Quality", _grounds(delivered)
    if quality:
        yield from _of_file(quality, bool(is_partial))
    if weakest := mission.weakest_labels[:_MISTAKES_SHOWN]:
        yield "Weakest", ", ".join(f"{each.label} ({each.correct}/{each.n})" for each in weakest)
    for mix in mission.confusions[:_MISTAKES_SHOWN]:
        given = f"taken for {mix.given}" if mix.given else "left without a label"
        if mix.count > 1:
            yield "Mistakes", f"{mix.expected} {given}, {mix.count} times"


def _of_file(quality: Quality, is_partial: bool) -> Lines:
    name, why = ("Whole file", ", as blank rows count as wrong") if is_partial else ("Quality", "")
    for figure in quality.metrics:
        yield name, Text.assemble(_judged(figure, quality), why * (figure.metric != "precision"))
        if figure.metric != "accuracy":
            yield name, f"95% interval {interval(figure)}, from {count(figure.n, 'hidden row')}"
        elif not is_partial:
            yield name, _grounds(figure)
    if not (quality.target_bp or is_partial):
        accuracy = f"{share(quality.measured_bp)}, with no target"
        yield "Accuracy", f"{accuracy}; 95% interval {interval(quality)}"
    yield "Basis", f"{quality.basis}. {quality.claim}"
    for caveat in quality.caveats:
        yield "Caveat", text(caveat, "yellow")


def _judged(figure: Figure, quality: Quality) -> Text:
    target = percent(figure.target_bp)
    is_accepted = quality.passed or (figure.met and len(quality.metrics) > 1)
    if is_accepted:
        doubt = ", conclusively" if figure.conclusive else "; the interval reaches below it"
        said = f"meets the target of {target}{doubt}"
    else:
        said = f"not accepted against the target of {target}"
    name = "" if figure.metric == "accuracy" else f"{measure(figure)} "
    colour = "bold green" if is_accepted else "bold red"
    return Text.assemble(text(name), (share(figure.measured_bp), colour), f", {said}")


def _grounds(score: Score) -> str:
    return f"{score.correct} of {score.n} hidden rows right; 95% interval {interval(score)}"


def mistakes(found: Mistakes) -> Iterator[Table | Text | str]:
    if not found.graded:
        yield "This mission graded no rows of its own."
        return
    rows = f"{count(found.graded, f'{found.graded_in} row')}"
    whose = f", as {found.provider} answered them" * (found.graded_in == "audition")
    if doubted := [each for each in found.mistakes if each.key_in_doubt]:
        yield text("The providers agree against the key here, so the key may be wrong", "bold")
        listed = [(m.text, m.expected, m.given, ", ".join(m.providers)) for m in doubted]
        yield from (table(["Text", "Expected", "Given", "By"], listed), "")
    if others := [each for each in found.mistakes if not each.key_in_doubt]:
        yield text(f"{'Other mistakes' if doubted else 'Mistakes'} in {rows}{whose}", "bold")
        wrong = [(m.text, m.expected, m.given or "(no answer)") for m in others]
        yield from (table(["Text", "Expected", "Given"], wrong), "")
    elif not doubted:
        yield from (f"There is no mistake in {rows}{whose}.", "")
    if found.labels:
        yield table(
            ["Label", ">Rows", ">Right", ">Recall", ">Given wrongly", ">Precision"],
            map(_record, found.labels),
        )
    repeated = [
        ("Repeated", f"{each.rows:,} rows have {each.given or 'no label'}: {excerpt(each.text)}")
        for each in found.dominant_texts
    ]
    seen = "A later verdict on these check rows will say that they have been shown."
    if lines := repeated + [("Note", seen)] * any(m.role == "check" for m in found.mistakes):
        yield from ("", fields(lines))


def _record(of: LabelRecord) -> list[object]:
    recall = _share_of(of.correct, of.n)
    precision = _share_of(of.correct, of.correct + of.given_wrongly)
    return [of.label, of.n, of.correct, recall, of.given_wrongly, precision]


def _share_of(part: int, whole: int) -> str:
    return share(part * PERFECT_BP // whole) if whole else ""
