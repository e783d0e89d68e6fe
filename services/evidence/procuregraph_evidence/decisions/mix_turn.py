"""One turn of a mix: from how the file stands, by its two rules, to the rows of its next step."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace

from procuregraph_evidence.decisions.contest import Contest
from procuregraph_evidence.decisions.lines import Line, next_line
from procuregraph_evidence.decisions.mixing import (
    Mixing,
    batch_rows,
    held_to,
    next_step,
    panel_rounds,
)
from procuregraph_evidence.decisions.routing import Routing, choose_route
from procuregraph_shared.contracts.mixing import MixStep, Prospects, Route
from procuregraph_shared.domain.aims import Aims
from procuregraph_shared.domain.tallies import NO_ROWS, Tally


@dataclass(frozen=True)
class Position:
    prospects: Prospects
    ranking: Sequence[int]
    confidences_bp: Sequence[int]
    """In the ranking's order."""
    steering: Sequence[int]
    route: Route | None
    purchases: int
    routed: Mapping[str, Collection[int]]
    """The rows that have gone to each provider."""
    auditioned: Mapping[str, Mapping[int, bool]]
    """Whether each provider was right on each steering row that it auditioned on."""
    graded: Mapping[str, Sequence[Tally]]
    """The tranches so far, of those that have been bought from."""
    held_to: Mapping[str, Aims]
    """What each of those was last held to."""
    tried_hard: Mapping[str, Tally]
    """The auditions on hard rows."""


@dataclass(frozen=True)
class Turn:
    routing: Routing | None
    """If a route was chosen in this turn."""
    mixing: Mixing
    step: MixStep
    row_ids: Sequence[int] = ()
    """To be sent."""
    reused_ids: Sequence[int] = ()
    """Routed there too, but answered in its audition already."""
    held_to: Aims | None = None


def take_turn(contest: Contest, at: Position) -> Turn:
    rows = len(at.ranking)
    mixing = Mixing(
        **dict(contest),
        rows=rows,
        steered=at.prospects.steered,
        expected_bp=at.prospects.expected_bp,
        purchases=at.purchases,
    )
    failed = {each.offer.provider for each in contest.standings if each.failure}
    route, routing = at.route, None
    if mixing.is_likely_met or (route is None and panel_rounds(mixing)):
        return Turn(None, mixing, next_step(mixing))
    if route is None or failed.intersection(route.providers):
        percent = 100 * len(at.steering) // (rows - len(at.steering))
        routing = Routing(**dict(contest), prospects=at.prospects, steering_percent=percent)
        route = choose_route(routing)

    line, unheard = _line(mixing, route, at), []
    if line and line.provider not in {*at.graded, *at.tried_hard}:
        unheard = [id for id in line.hard_ids if id not in at.auditioned[line.provider]]
    mixing = mixing.model_copy(update={"route": route, "waiting": line and line.waiting(unheard)})
    turn = Turn(routing, mixing, step := next_step(mixing), unheard)
    if not (line and step.action == "buy"):
        return turn
    heard, ids = at.auditioned[line.provider], line.row_ids[: step.rows]
    sent = [id for id in ids if id not in heard] or ids
    return replace(
        turn,
        row_ids=sent,
        reused_ids=sorted(set(ids).difference(sent)),
        held_to=_held_to(line, at),
    )


def _held_to(line: Line, at: Position) -> Aims:
    """Only before its first order is the head of a provider's line the hardest rows."""
    name, heard = line.provider, at.auditioned[line.provider]
    if earlier := at.held_to.get(name):
        later = held_to(at.tried_hard.get(name, NO_ROWS), *at.graded[name])
        return max(earlier, later, key=lambda aims: aims.target_bp)
    hard = [heard[id] for id in line.hard_ids if id in heard]
    return held_to(Tally(n=len(hard), correct=sum(hard)))


def _line(mixing: Mixing, route: Route, at: Position) -> Line | None:
    steering = set(at.steering)
    if not route.providers:
        return None
    if route.is_whole:
        (provider,) = route.providers
        had = steering.union(at.routed.get(provider, ()))
        ids = [id for id in at.ranking if id not in had]
        return Line(provider, ids, 0, list(at.auditioned[provider])) if ids else None
    # If the route has done all that it can, the best provider is the last resort.
    running = (each for each in mixing.standings if each.n and not each.failure)
    best = max(running, key=lambda each: (each.n, each.correct)).offer.provider
    for providers in route.providers, [*route.providers, best]:
        routed = {each: at.routed.get(each, ()) for each in providers}
        if line := next_line(at.ranking, at.confidences_bp, routed, steering, batch_rows(mixing)):
            return line
    return None
