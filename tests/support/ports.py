"""Loopback ports that no other test process is about to use.

A port stays unbound until its server has started, so two processes that pick at random sometimes
pick the same one. Each process therefore claims a block of its own, and goes through it in turn.
"""

import socket
from contextlib import suppress
from functools import cache
from itertools import cycle, islice

from procuregraph_cli.local.ports import CHOICES, HOST, is_free

BLOCK = 200
# Below the ports that local stacks pick for themselves.
BLOCK_STARTS = range(CHOICES.start - 25 * BLOCK, CHOICES.start, BLOCK)


def free_port():
    _, ports = _claim_block()
    return next(port for port in islice(ports, BLOCK) if is_free(port))


@cache
def _claim_block():
    """The claim is a socket on the block's first port, which lasts as long as the process."""
    for start in BLOCK_STARTS:
        with suppress(OSError):
            return socket.create_server((HOST, start)), cycle(range(start + 1, start + BLOCK))
    raise OSError("too many test processes are running")
