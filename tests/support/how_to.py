"""Runs the commands of a page under docs/, as a reader who pastes them one after another would."""

import asyncio
import os
import re
import signal
import sys
from contextlib import suppress
from pathlib import Path
from subprocess import DEVNULL, STDOUT
from tempfile import TemporaryDirectory, TemporaryFile

from tests.support.deployment import OWNER_KEY

DOCS = Path(__file__).parents[2] / "docs"
NAME_THE_FAILURE = """trap 'echo "Exit status $? from: $BASH_COMMAND"' ERR"""


def blocks_of(page, language="sh"):
    text = (DOCS / page).read_text()
    return re.findall(rf"^```{language}\n(.*?)^```$", text, re.MULTILINE | re.DOTALL)


async def follow(page, product, folder=None, **variables):
    """Run the page's `sh` blocks in one `bash -e`, in an empty folder, as the product's admin.

    With no product, the commands use a local stack of their own.
    `variables` are what the page tells its reader to set, such as MISSION. Returns all the output.
    """
    blocks = blocks_of(page)
    assert blocks, f"{page} has no commands"
    server = {"PROCUREGRAPH_URL": product.url, "PROCUREGRAPH_API_KEY": OWNER_KEY} if product else {}
    with TemporaryDirectory() as empty, TemporaryDirectory() as home, TemporaryFile() as printed:
        # The reader has an address and a key, and none of the services' secrets.
        environment = {k: v for k, v in os.environ.items() if not k.startswith("PROCUREGRAPH_")} | {
            "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
            **server,
            "PROCUREGRAPH_HOME": home,
            **{name: str(value) for name, value in variables.items()},
        }
        shell = await asyncio.create_subprocess_exec(
            *("bash", "-e", "-c", "\n".join([NAME_THE_FAILURE, *blocks])),
            cwd=folder or empty,
            env=environment,
            stdin=DEVNULL,
            stdout=printed,
            stderr=STDOUT,
            start_new_session=True,
        )
        try:
            await shell.wait()  # A pipe would stay open for as long as a background command.
        finally:
            with suppress(ProcessLookupError):
                os.killpg(shell.pid, signal.SIGKILL)
        printed.seek(0)
        output = printed.read().decode()
    assert shell.returncode == 0, output
    return output
