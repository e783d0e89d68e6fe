from collections import defaultdict

from procuregraph_prompts.settings import is_on
from procuregraph_shared.contracts.messages import Proceed, RecordFlags
from procuregraph_shared.graph import PLUGIN_NODES
from procuregraph_shared.runtime import Effects, Step, send
from procuregraph_verifier.decisions.flags import find_flags


async def parse_provider_response(step: Step[Proceed]) -> Effects:
    """Read what providers said besides their labels. Only flags come out."""
    query = "SELECT provider, text FROM saga.untrusted_text WHERE mission_id = $1"
    found: dict[str, set[str]] = defaultdict(set)
    for provider, text in await step.db.fetch(query, step.run_id):
        found[provider] |= find_flags(text)
    flags = {provider: sorted(kinds) for provider, kinds in sorted(found.items()) if kinds}
    onward = send("record_injection_flag", RecordFlags(flags=flags))
    for node in PLUGIN_NODES:
        onward += send(node, Proceed())
    if found and is_on("buyer"):
        return onward + send("screen_replies", RecordFlags(flags=flags))
    return onward
