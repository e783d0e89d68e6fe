"""A running mission, on standard error: redrawn on a terminal, and as plain lines elsewhere."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.console import Group, RenderableType
from rich.live import Live
from rich.progress_bar import ProgressBar
from rich.spinner import Spinner

from procuregraph import Mission
from procuregraph_cli.terminal import console, show, text
from procuregraph_cli.views.report import auditions
from procuregraph_cli.views.words import filled, usd


@contextmanager
def progress() -> Iterator[Callable[[Mission], None]]:
    out = console(stderr=True)
    if out.is_terminal and not out.is_dumb_terminal:
        spinner = Spinner("dots")
        with Live(console=out, transient=True, refresh_per_second=8, redirect_stdout=False) as live:
            yield lambda mission: live.update(_picture(mission, spinner))
        return

    said: set[str] = set()

    def tell(mission: Mission) -> None:
        news = [line for line in _lines(mission) if line not in said]
        said.update(news)
        show(*news, stderr=True)

    yield tell


def _picture(mission: Mission, spinner: Spinner) -> Group:
    parts: list[RenderableType] = [auditions(mission), ""] if mission.auditions else []
    doing = "Auditioning" if mission.auditions else "Planning"
    if mission.reason == "dependency_pending":
        doing = _awaited(mission)
    if mission.items:
        doing = _delivery(mission)
        parts += [_bar(mission), ""]
    spinner.update(text=text(f"{doing}; {usd(mission.spent)} spent"))
    return Group(*parts, spinner, text("Ctrl-C pauses the mission.", "dim"))


def _bar(mission: Mission) -> ProgressBar:
    if rows := mission.rows:
        return ProgressBar(rows.filled + rows.blank, rows.filled - rows.doubtful, width=60)
    return ProgressBar(mission.items, mission.items_labelled, width=60)


def _lines(mission: Mission) -> Iterator[str]:
    yield f"Following mission {mission.id}"
    if mission.reason == "dependency_pending":
        yield _awaited(mission)
    for audition in mission.auditions:
        if audition.n:
            yield f"Audition: {audition.provider} has {audition.correct} of {audition.n} right"
    if mission.items:
        yield "Buying the work, with hidden checks among it"
    for tranche in mission.tranches:
        checks = f"{tranche.correct} of {tranche.n} hidden rows right"
        yield f"Tranche {tranche.tranche}: {checks}, from {tranche.provider or mission.provider}"
    if mission.fallback and not mission.ended_at:
        yield f"Fallback: {mission.fallback}"


def _delivery(mission: Mission) -> str:
    line = filled(mission.rows) if mission.rows else f"Buying from {mission.provider}"
    if checked := sum(tranche.n for tranche in mission.tranches):
        line += f"; {sum(tranche.correct for tranche in mission.tranches)}/{checked} checks right"
    return line


def _awaited(mission: Mission) -> str:
    return f"Waiting for mission {', '.join(str(id)[:8] for id in mission.after)} to complete"
