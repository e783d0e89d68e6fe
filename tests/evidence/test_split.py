from hypothesis import given, settings
from hypothesis import strategies as st

from procuregraph_evidence.decisions.split import KnownRow, split_rows


def known(ids, roles=None):
    return [KnownRow(id, f"label{id % 5}", str(id).encode(), (roles or {}).get(id)) for id in ids]


def roles_in(split):
    kinds = {"audition": split.auditions, "check": split.checks, "example": split.examples}
    roles = {id: role for role, ids in kinds.items() for id in ids}
    assert len(roles) == sum(map(len, kinds.values())), "a row has two roles"
    return roles


def sizes(split):
    return len(split.auditions), len(split.checks), len(split.examples)


def test_grading_takes_up_to_400_of_each_kind_and_examples_a_third_of_a_small_key():
    assert sizes(split_rows(known(range(5000)), 10_000, b"k")) == (400, 400, 4200)
    assert sizes(split_rows(known(range(150)), 10_000, b"k")) == (50, 50, 50)
    assert sizes(split_rows(known(range(150)), 0, b"k")) == (75, 75, 0)


@settings(deadline=None, max_examples=60)
@given(st.lists(st.tuples(st.integers(0, 900), st.integers(40, 1500), st.integers(0, 600))))
def test_a_row_keeps_its_role_however_later_keys_overlap(missions):
    fixed = {}
    for start, count, examples in missions[:4]:
        split = split_rows(known(range(start, start + count), fixed), examples, b"k")
        for id, role in roles_in(split).items():
            assert fixed.setdefault(id, role) == role


def test_the_same_key_is_split_the_same_way_again_in_any_order():
    first = split_rows(known(range(1000)), 300, b"k")
    assert split_rows(known(reversed(range(1000)), roles_in(first)), 300, b"k") == first


def test_the_split_depends_on_the_secret():
    one, other = (split_rows(known(range(300)), 100, key) for key in (b"a", b"b"))
    assert len(set(one.checks) & set(other.checks)) < 60


def test_two_spellings_of_one_text_are_never_both_graded_and_shared():
    twins = [row._replace(id=row.id + 100) for row in known(range(100))]
    assert set(roles_in(split_rows(known(range(100)) + twins, 100, b"k"))) == set(range(100))


def test_a_provider_that_takes_few_examples_still_sees_every_label():
    assert len({id % 5 for id in split_rows(known(range(300)), 100, b"k").examples[:5]}) == 5
