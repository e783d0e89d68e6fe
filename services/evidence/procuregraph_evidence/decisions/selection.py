"""Chooses the provider, and keeps every term of the choice."""

from collections.abc import Sequence
from typing import NamedTuple

from procuregraph_evidence.decisions.contest import Contender, Contest, ladder
from procuregraph_shared.contracts.outcomes import Ranked, Selection
from procuregraph_shared.domain.aims import Aims
from procuregraph_shared.domain.grading import percent
from procuregraph_shared.domain.targets import Figure

RULE = "selection/2"
FIRST_RULE = "selection/1"

_SUPERLATIVES = {"cheapest": "cheapest", "best": "most accurate", "fastest": "fastest"}
_SHORT = ("below_target", "not_proven")


class Margins(NamedTuple):
    """By how much the figures clear their targets, where that is least."""

    low: int
    measured: int
    high: int


def margins(figures: Sequence[Figure]) -> Margins:
    spans = [
        (f.low_bp - f.target_bp, f.measured_bp - f.target_bp, f.high_bp - f.target_bp)
        for f in figures
    ]
    return Margins(*map(min, zip(*spans, strict=True)))


def select(contest: Contest) -> Selection:
    ranking = sorted(
        (_judge(contest, contender) for contender in contest.standings),
        key=lambda ranked: _order(contest, ranked),
    )
    first, adequate_bp = ranking[0], contest.settings.adequate_bp
    target = str(contest.aims) if contest.label_targets else percent(contest.target_bp)
    at_least = target if contest.label_targets else f"at least {target}"
    warning = None
    if first.rejected:
        why = f"no offer that fits the budget and the deadline measured {at_least}"
        nearest = next((ranked for ranked in ranking if ranked.rejected in _SHORT), None)
        if not (contest.best_effort and nearest):
            return Selection(winner=None, why=why, warning=None, ranking=ranking)
        first, why = nearest, f"the best effort, as {why}"
        warning = f"{first.provider} is likely to miss the target"
    elif first.chance_bp >= adequate_bp:
        why = (
            f"the {_SUPERLATIVES[contest.goal]} offer with at least a {percent(adequate_bp)} "
            f"chance of reaching {target}"
        )
    else:
        why = f"the likeliest of the offers that measured {at_least}"
        warning = (
            f"{first.provider} has only a {first.chance_bp // 100}% chance of reaching {target}"
        )
    return Selection(winner=first.provider, why=why, warning=warning, ranking=ranking)


def first_select(contest: Contest) -> Selection:
    """The first rule called an offer below the target even if its interval reached it."""
    selection, below = select(contest), {"rejected": "below_target"}
    ranking = [r.model_copy(update=below) if r.rejected in _SHORT else r for r in selection.ranking]
    return selection.model_copy(update={"ranking": ranking})


def held_to(aims: Aims, ranked: Ranked) -> Aims:
    """A best effort answers for no more than its audition showed."""
    if ranked.rejected not in _SHORT:
        return aims
    lows = [each.low_bp for each in ranked.metrics] or [ranked.score.low_bp]
    pairs = zip(aims.targets, lows, strict=True)
    return aims.with_targets(each.at(max(1, min(each.target_bp, low))) for each, low in pairs)


def _judge(contest: Contest, contender: Contender) -> Ranked:
    # Auditions stop when they look good, so the interval allows for every round that might have.
    looks = 1 if contest.compare_only else len(ladder(contest.audition_rows))
    figures = contest.figures(contender, looks)
    rejected = contest.obstacle(contender)
    if not rejected and not contender.n:
        rejected = "not_auditioned"
    if not rejected and margins(figures).measured < 0:
        # One that was set aside with rows to spare did not lack for evidence.
        is_open = contender.n >= contest.audition_rows or not contest.is_unlikely(
            contender, contest.settings.unlikely_bp
        )
        rejected = "not_proven" if is_open and margins(figures).high >= 0 else "below_target"
    return Ranked(
        provider=contender.offer.provider,
        score=contest.accuracy(contender, looks),
        metrics=figures if contest.label_targets else [],
        chance_bp=contest.chance_bp(contender) if contender.n else 0,
        cost=contender.cost,
        seconds=contender.seconds,
        rejected=rejected,
    )


def _order(contest: Contest, ranked: Ranked) -> tuple[int, int, int, str]:
    span = margins(ranked.metrics or [Figure.of(contest.targets[0], ranked.score)])
    if ranked.rejected:
        group, merit = 2, -span.measured
    elif ranked.chance_bp < contest.settings.adequate_bp:
        group, merit = 1, -ranked.chance_bp
    else:
        by_goal = {"cheapest": 0, "best": -span.low, "fastest": ranked.seconds or 0}
        group, merit = 0, by_goal[contest.goal]
    return group, merit, ranked.cost, ranked.provider
