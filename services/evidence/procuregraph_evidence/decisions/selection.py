"""Chooses the provider, and keeps every term of the choice."""

from procuregraph_evidence.decisions.contest import Contender, Contest, ladder
from procuregraph_shared.contracts.outcomes import Ranked, Selection
from procuregraph_shared.domain.grading import percent, score

RULE = "selection/1"

_SUPERLATIVES = {"cheapest": "cheapest", "best": "most accurate", "fastest": "fastest"}


def select(contest: Contest) -> Selection:
    ranking = sorted(
        (_judge(contest, contender) for contender in contest.standings),
        key=lambda ranked: _order(contest, ranked),
    )
    first, target = ranking[0], percent(contest.target_bp)
    if first.rejected:
        why = f"no offer that fits the budget and the deadline measured at least {target}"
        return Selection(winner=None, why=why, warning=None, ranking=ranking)
    adequate_bp = contest.settings.adequate_bp
    if first.chance_bp >= adequate_bp:
        warning = None
        why = (
            f"the {_SUPERLATIVES[contest.goal]} offer with at least a {percent(adequate_bp)} "
            f"chance of reaching {target}"
        )
    else:
        why = f"the likeliest of the offers that measured at least {target}"
        warning = (
            f"{first.provider} has only a {first.chance_bp // 100}% chance of reaching {target}"
        )
    return Selection(winner=first.provider, why=why, warning=warning, ranking=ranking)


def _judge(contest: Contest, contender: Contender) -> Ranked:
    # Auditions stop when they look good, so the interval allows for every round that might have.
    looks = 1 if contest.compare_only else len(ladder(contest.audition_rows))
    measured = score(contender.correct, contender.n, looks=looks)
    rejected = contest.obstacle(contender)
    if not rejected and not contender.n:
        rejected = "not_auditioned"
    if not rejected and measured.measured_bp < contest.target_bp:
        rejected = "below_target"
    return Ranked(
        provider=contender.offer.provider,
        score=measured,
        chance_bp=contest.chance_bp(contender) if contender.n else 0,
        cost=contender.cost,
        seconds=contender.seconds,
        rejected=rejected,
    )


def _order(contest: Contest, ranked: Ranked) -> tuple[int, int, int, str]:
    if ranked.rejected:
        group, merit = 2, -ranked.score.measured_bp
    elif ranked.chance_bp < contest.settings.adequate_bp:
        group, merit = 1, -ranked.chance_bp
    else:
        by_goal = {"cheapest": 0, "best": -ranked.score.low_bp, "fastest": ranked.seconds or 0}
        group, merit = 0, by_goal[contest.goal]
    return group, merit, ranked.cost, ranked.provider
