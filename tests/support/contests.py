"""Builds the inputs of the evidence service's decisions."""

from procuregraph_evidence.decisions.contest import Contender, Contest, ladder
from procuregraph_shared.contracts.offers import Offer
from procuregraph_shared.domain.money import DOLLAR

JOB_ITEMS = 10_000


def offer(name, price="0.001", **terms):
    usual = {"rail": "x402", "payee": name, "max_batch": 500}
    return Offer(provider=name, price_per_item=price, **usual | terms)


def contender(name, price, correct=0, n=0, **more):
    terms = offer(name, price)
    cost, rounds = terms.price(JOB_ITEMS), ladder(400).index(n) + 1 if n else 0
    usual = {"cost": cost, "exposure": cost, "rounds": rounds}
    return Contender(offer=terms, n=n, correct=correct, **usual | more)


def contest(*standings, **changes):
    usual = {
        "goal": "cheapest",
        "compare_only": False,
        "target_bp": 8500,
        "audition_rows": 400,
        "audition_funds": 50 * DOLLAR,
        "funds": 100 * DOLLAR,
        "seconds_left": None,
    }
    return Contest(standings=list(standings), **usual | changes)
