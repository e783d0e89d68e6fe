"""The MCP server's tools, with their arguments and answers."""

import asyncio
from unittest.mock import Mock

from tests.release.surface import schemas
from tests.release.surface.sources import defined


def describe():
    server = defined("create_server")(Mock(), Mock(roots=[]))
    return {
        tool.name: {
            "arguments": schemas.without_prose(schemas.inlined(tool.input_schema)),
            "answer": schemas.without_prose(schemas.inlined(tool.output_schema)),
            "only_reads": tool.annotations.read_only_hint,
        }
        for tool in asyncio.run(server.list_tools())
    }


def breaks(old, new):
    for name, was in old.items():
        if name not in new:
            yield f"{name} is gone"
            continue
        yield from schemas.breaks(was["arguments"], new[name]["arguments"], name, sent=True)
        yield from schemas.breaks(was["answer"], new[name]["answer"], name, sent=False)
        if was["only_reads"] and not new[name]["only_reads"]:
            yield f"{name} no longer only reads"
