from procuregraph_shared.contracts.facts import InjectionFlagged
from procuregraph_shared.contracts.messages import Proceed, RecordFlags
from procuregraph_shared.runtime import Effects, Step, record, send


async def record_injection_flag(step: Step[RecordFlags]) -> Effects:
    found = step.message.flags.items()
    flagged = (InjectionFlagged(provider=provider, flags=flags) for provider, flags in found)
    return record(*flagged) + send("demo_attack_gate", Proceed())
