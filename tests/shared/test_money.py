import pytest

from procuregraph_shared.contracts.offers import Offer
from procuregraph_shared.domain.money import format_dollars, parse_dollars


@pytest.mark.parametrize(
    ("text", "micros"), [("20.00", 20_000_000), ("7.1604", 7_160_400), ("0.000001", 1), ("0.00", 0)]
)
def test_dollars_are_read_and_written_exactly(text, micros):
    assert (parse_dollars(text), format_dollars(micros)) == (micros, text)


@pytest.mark.parametrize("text", ["", "-1", "1e3", "1,000", "0.0000001", "nan", "1" * 10])
def test_anything_else_is_refused(text):
    with pytest.raises(ValueError, match="not an amount of dollars"):
        parse_dollars(text)


def offer(rail, price):
    return Offer(provider="a", rail=rail, payee="a", price_per_item=price, max_batch=10)


def test_each_call_rounds_up_to_a_millionth():
    assert offer("x402", "0.0000004").cost({3: 2, 1: 1}) == 2 + 2 + 1


def test_cents_appear_only_on_a_card_and_its_reservation_covers_the_issuers_buffer():
    card = offer("card", "0.001")
    assert (card.cost({10: 16, 1: 1}), card.exposure({10: 16, 1: 1})) == (170_000, 210_000)
