"""Decides whether an earlier mission's auditions can stand in for this one's."""

from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime, timedelta
from typing import NamedTuple
from uuid import UUID

from procuregraph_evidence.decisions.contest import Contest
from procuregraph_evidence.decisions.rounds import next_rounds
from procuregraph_evidence.decisions.selection import select
from procuregraph_evidence.decisions.split import KnownRow, Split
from procuregraph_shared.contracts import facts as f
from procuregraph_shared.runtime.ledger import digest, first_hash, next_hash

AGE_MAX = timedelta(hours=24)


class NotReusable(Exception):
    """Its text follows "auditioned as usual, because"."""


class Link(NamedTuple):
    seq: int
    body: str
    hash: bytes


def digest_conditions(
    setting: Mapping[str, object], known: Sequence[KnownRow], split: Split
) -> dict[str, str]:
    """Row ids depend on the data file, so known rows are named by their fingerprints."""
    lines = {row.id: row.fingerprint.hex() + row.label for row in known}
    parts = {
        "answer_key": list(lines),
        "audition_rows": split.auditions,
        "examples": split.examples,
    }
    rows = {name: sorted(lines[id] for id in ids) for name, ids in parts.items()}
    return {name: digest(value) for name, value in {**setting, **rows}.items()}


def differences(ours: Mapping[str, str], theirs: Mapping[str, str]) -> list[str]:
    return [name.replace("_", " ") for name in ours if ours[name] != theirs.get(name)]


def proven_evidence(
    mission_id: UUID,
    ledger: Sequence[Link],
    head: bytes,
    conditions: Mapping[str, str],
    now: datetime,
) -> f.EvidenceReused:
    """The auditions that a mission measured itself, taken from its ledger and nowhere else."""
    if not _is_intact(mission_id, ledger, head):
        raise NotReusable(f"the ledger of mission {mission_id} does not match its hashes")
    measured_under: Mapping[str, str] = {}
    graded: list[tuple[datetime, f.AuditionGraded]] = []
    for link in ledger:
        event = f.read_event(link.seq, link.body)
        match event.fact:
            case f.EvidencePlanned(conditions=recorded):
                measured_under = recorded
            case f.AuditionGraded() as fact:
                graded.append((event.at, fact))
            case f.ProviderSelected() if graded:
                break
    else:
        raise NotReusable(f"mission {mission_id} did not finish auditions of its own")

    if changed := differences(conditions, measured_under):
        raise NotReusable(f"mission {mission_id} differs in its {', '.join(changed)}")
    measured_at = min(at for at, _ in graded)
    if now - measured_at >= AGE_MAX:
        raise NotReusable(f"the auditions of mission {mission_id} are over 24 hours old")
    return f.EvidenceReused(
        mission_id=mission_id,
        seq=link.seq,
        hash=link.hash.hex(),
        measured_at=measured_at,
        grades=[fact.grade() for _, fact in graded],
    )


def check_complete(contest: Contest, quoted: Iterable[str]) -> None:
    """The evidence must cover every offer, and settle this mandate, whose terms may be new."""
    measured = {s.offer.provider for s in contest.standings if s.n and not s.failure}
    if missing := sorted(set(quoted) - measured):
        raise NotReusable(f"the earlier auditions did not measure {', '.join(missing)}")
    selection = select(contest)
    is_clear = selection.winner and not selection.warning and not contest.compare_only
    if next_rounds(contest) and not is_clear:
        raise NotReusable("the earlier auditions have too few rows to settle this mandate")


def _is_intact(mission_id: UUID, ledger: Sequence[Link], head: bytes) -> bool:
    reached = first_hash(mission_id)
    for link in ledger:
        reached = next_hash(reached, link.body)
        if reached != link.hash:
            return False
    return reached == head
