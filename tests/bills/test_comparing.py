"""Which differences a bill shows, and the corrections that would settle them."""

from dataclasses import replace
from datetime import date
from itertools import count
from uuid import UUID

import pytest

from procuregraph_gateway.bills.charges import Charge
from procuregraph_gateway.bills.comparing import compare
from procuregraph_gateway.bills.reading import read_bill
from procuregraph_gateway.bookings import Call
from procuregraph_gateway.tables import BadFile, File

DAY = date(2026, 12, 21)
BOUND = 5000
BY_REQUEST, BY_DAY = "request_id,date,model,cost", "date,model,cost"

_ids = count()


def reported(amount, request_id=None, **more):
    terms = {"day": DAY, "provider": "acme", "host": "acme.example", "model": "maker/m"} | more
    call = Call(request_id, 100, 0, 10)
    id = UUID(int=next(_ids))
    return Charge(
        id, amount=amount, bound=BOUND, is_estimate=False, delivered=True, call=call, **terms
    )


def estimate(amount=BOUND, request_id=None):
    return replace(reported(amount), is_estimate=True, delivered=False, call=Call(request_id))


def compared(charges, *rows, providers=()):
    bill = read_bill(File("bill.csv", "\n".join(rows).encode()))
    return compare(bill, charges, (DAY, DAY), providers)


def found(charges, *rows, **options):
    return [
        (each.kind, [correction.amount for correction in each.corrections], each.certain)
        for each in compared(charges, *rows, **options).differences
    ]


def test_each_request_is_held_against_its_own_line():
    charges = [
        reported(101, "rounded"),
        reported(200, "dearer"),
        estimate(request_id="billed"),
        reported(300, "missing"),
        reported(400, "yesterday", day=date(2026, 12, 20)),
        reported(500, "earlier", day=date(2026, 12, 20)),
        reported(600, "elsewhere", host="other.example"),
    ]
    costs = {"rounded": 1001, "dearer": 2500, "billed": 705, "yesterday": 4000, "stranger": 90}
    rows = [f"{id},{DAY},m,0.{cost:07}" for id, cost in costs.items()]
    assert found(charges, BY_REQUEST, *rows) == [
        ("amount", [250], True),
        ("estimate", [71], True),
        ("not_on_bill", [0], False),
        ("not_in_books", [], False),
    ]


def test_an_estimate_goes_to_zero_only_if_no_line_could_be_its_own():
    charges, known = [reported(100, "a"), estimate(request_id="req-1")], f"a,{DAY},m,0.000100"
    assert found(charges, BY_REQUEST, known) == [("estimate", [0], True)]
    assert found(charges, BY_REQUEST, known, f"b,{DAY},m,0.000070") == [("estimate", [70], False)]


@pytest.mark.parametrize(
    ("cost", "expected"),
    [
        ("0.0029971", []),
        ("0.0030000", []),
        ("0.0029960", [("amount", [996], False)]),
        ("0.0030010", [("amount", [1001], False)]),
        ("0.00", []),
    ],
)
def test_a_day_allows_a_millionth_for_each_call_and_the_bills_own_rounding(cost, expected):
    assert found([reported(1000) for _ in range(3)], BY_DAY, f"{DAY},m,{cost}") == expected


@pytest.mark.parametrize(
    ("cost", "amounts", "certain"),
    [
        ("0.0009995", [0, 0], True),
        ("0.001101", [33, 68], True),
        ("0.007000", [2000, 4000], True),
        ("0.009000", [6000], False),
    ],
)
def test_estimates_share_what_a_day_cost_beyond_the_reported(cost, amounts, certain):
    charges = [reported(1000), estimate(2000), estimate(4000)]
    assert found(charges, BY_DAY, f"{DAY},m,{cost}") == [("estimate", amounts, certain)]


def test_an_export_that_may_lack_a_call_does_not_prove_it_free():
    assert found([estimate()], BY_DAY, f"{DAY},m,0.000000") == [("estimate", [0], True)]
    answered = replace(estimate(), delivered=True)
    assert found([answered], BY_DAY, f"{DAY},m,0.000000") == [("estimate", [0], False)]
    assert found([estimate()], BY_DAY, f"{DAY},alias,0.000070", providers=["acme"]) == [
        ("estimate", [0], False),
        ("not_in_books", [], False),
    ]


def test_a_blank_cost_proves_nothing():
    rows = (BY_REQUEST, f"a,{DAY},m,", f"b,{DAY},m,0.000100")
    charges = [reported(100, "a"), reported(100, "b")]
    assert found(charges, *rows) == [("amount", [0], False)]
    assert "blank on 1 of" in compared(charges, *rows).warnings[0]


def test_a_claim_above_the_bound_is_the_first_suspect():
    charges = [reported(1000), reported(9_000_000)]
    assert found(charges, BY_DAY, f"{DAY},m,0.002100") == [("amount", [1100], True)]


def test_tokens_clear_an_estimate_only_if_they_are_all_accounted_for():
    charges, header = [reported(100), estimate()], "date,model,input_tokens,output_tokens"
    assert found(charges, header, f"{DAY},m,100,10") == [("estimate", [0], True)]
    assert found(charges, header, f"{DAY},m,200,10") == [("estimate", [], False)]


def test_ids_of_another_kind_fall_back_to_days():
    comparison = compared([reported(100, "chat-1")], BY_REQUEST, f"req-1,{DAY},m,0.000100")
    assert (comparison.matched_by, comparison.differences) == ("day", [])


def test_a_bill_that_fits_two_accounts_must_be_told_whose_it_is():
    charges = [reported(100), reported(900, provider="router", host="router.example")]
    rows = (BY_DAY, f"{DAY},m,0.000100")
    with pytest.raises(BadFile, match="could be the bill of any of acme, router"):
        compared(charges, *rows)
    with pytest.raises(BadFile, match="no metered call to acne"):
        compared(charges, *rows, providers=["acne"])
    assert found(charges, *rows, providers=["acme"]) == []
