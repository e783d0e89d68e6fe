from datetime import UTC, datetime, timedelta
from uuid import uuid4

import pytest

from procuregraph_evidence.decisions.reuse import Link, NotReusable, check_complete, proven_evidence
from procuregraph_evidence.decisions.selection import select
from procuregraph_shared.contracts import facts as f
from procuregraph_shared.contracts.outcomes import Plan
from procuregraph_shared.runtime.ledger import event_body, first_hash, next_hash
from tests.support.contests import contender, contest

ID, THEN = uuid4(), datetime(2026, 1, 1, tzinfo=UTC)
CONDITIONS = {"task": "1", "answer_key": "2"}
GOOD = contender("a", "0.001", 58, 60)
ROWS = dict.fromkeys(["work_rows", "audition_rows", "check_rows", "example_rows"], 100)
PLANNED = f.EvidencePlanned(
    plan=Plan(quotes=[], left_out={}, warnings=[], **ROWS), conditions=CONDITIONS
)
GRADED = f.AuditionGraded(
    proposal_id=uuid4(), provider="a", round=1, n=60, correct=58, latency_ms=5, failure=None
)
SELECTED = f.ProviderSelected(rule="", inputs={}, selection=select(contest(GOOD)))


def chain(*facts, mission=ID):
    links, hash = [], first_hash(mission)
    for seq, fact in enumerate(facts, 1):
        body = event_body(fact, "node", THEN, "topology")
        links.append(Link(seq, body, hash := next_hash(hash, body)))
    return links


WHOLE = chain(PLANNED, GRADED, SELECTED)


def prove(ledger, head=None, conditions=CONDITIONS, age=timedelta()):
    return proven_evidence(ID, ledger, head or ledger[-1].hash, conditions, THEN + age)


def test_evidence_lasts_for_24_hours_from_when_it_was_measured():
    reused = prove(WHOLE, age=timedelta(hours=24, seconds=-1))
    assert (reused.grades, reused.hash) == ([GRADED.grade()], WHOLE[-1].hash.hex())
    with pytest.raises(NotReusable, match="over 24 hours old"):
        prove(WHOLE, age=timedelta(hours=24))


@pytest.mark.parametrize(
    "facts", [(PLANNED, GRADED), (PLANNED, prove(WHOLE), SELECTED)], ids=["unfinished", "reused"]
)
def test_only_finished_auditions_of_a_missions_own_count(facts):
    with pytest.raises(NotReusable, match="auditions of its own"):
        prove(chain(*facts))


def test_an_altered_shortened_or_borrowed_ledger_proves_nothing():
    altered = WHOLE[1]._replace(body=WHOLE[1].body.replace('"correct":58', '"correct":60'))
    longer = chain(PLANNED, GRADED, SELECTED, SELECTED)
    for ledger, head in [
        ([WHOLE[0], altered, WHOLE[2]], None),
        (WHOLE, longer[-1].hash),
        (chain(PLANNED, GRADED, SELECTED, mission=uuid4()), None),
    ]:
        with pytest.raises(NotReusable, match="does not match its hashes"):
            prove(ledger, head)


def test_the_ledger_must_itself_name_the_same_conditions():
    with pytest.raises(NotReusable, match="differs in its answer key"):
        prove(WHOLE, conditions=CONDITIONS | {"answer_key": "3"})


def test_evidence_must_cover_every_offer_and_settle_the_new_mandate():
    check_complete(contest(GOOD), ["a"])
    with pytest.raises(NotReusable, match="did not measure b"):
        check_complete(contest(GOOD, contender("b", "0.0001", failure="timeout")), ["a", "b"])
    for terms in {"target_bp": 9500}, {"compare_only": True}:
        with pytest.raises(NotReusable, match="too few rows"):
            check_complete(contest(GOOD, **terms), ["a"])
