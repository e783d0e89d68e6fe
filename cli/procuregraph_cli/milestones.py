"""The committed facts that an operator hears of, in the log and in counters."""

import logging

from opentelemetry.metrics import NoOpMeter

from procuregraph_shared.contracts.facts import CaseOpened, MissionEnded, ProposalBlocked
from procuregraph_shared.runtime.ledger import Fact
from procuregraph_shared.runtime.telemetry import observer

log = logging.getLogger(__name__)


class Milestones:
    def __init__(self) -> None:
        meter = observer.get().meter or NoOpMeter("procuregraph")
        self._blocks = meter.create_counter(
            "procuregraph.blocks", "{proposal}", "Proposals that policy blocked."
        )
        self._ends = meter.create_counter(
            "procuregraph.missions.ended", "{mission}", "Missions that ended."
        )

    def note(self, fact: Fact) -> None:
        match fact:
            case ProposalBlocked(codes=codes, purpose=purpose, security=security):
                self._blocks.add(1, {"code": codes[0], "purpose": purpose, "security": security})
                log.warning("policy blocked a proposal (%s): %s", purpose, ", ".join(codes))
            case CaseOpened(kind=kind, code=code):
                log.warning("a case was opened (%s): %s", kind, code)
            case MissionEnded(status=status, reason=reason):
                self._ends.add(1, {"status": status})
                log.info("the mission ended: %s", f"{status} ({reason})" if reason else status)
