"""Runs the commands of a page under docs/, as a reader who pastes them one after another would."""

import asyncio
import os
import re
import signal
import sys
from contextlib import suppress
from pathlib import Path
from subprocess import DEVNULL, PIPE, STDOUT
from tempfile import TemporaryDirectory

from tests.support.deployment import OWNER_KEY

DOCS = Path(__file__).parents[2] / "docs"
NAME_THE_FAILURE = """trap 'echo "Exit status $? from: $BASH_COMMAND"' ERR"""


def blocks_of(page, language="sh"):
    text = (DOCS / page).read_text()
    return re.findall(rf"^```{language}\n(.*?)^```$", text, re.MULTILINE | re.DOTALL)


async def follow(page, product, **variables):
    """Run the page's `sh` blocks in one `bash -e`, in an empty folder, as the product's admin.

    `variables` are what the page tells its reader to set, such as MISSION. Returns all the output.
    """
    blocks = blocks_of(page)
    assert blocks, f"{page} has no commands"
    with TemporaryDirectory() as folder, TemporaryDirectory() as home:
        # The reader has an address and a key, and none of the services' secrets.
        environment = {k: v for k, v in os.environ.items() if not k.startswith("PROCUREGRAPH_")} | {
            "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
            "PROCUREGRAPH_URL": product.url,
            "PROCUREGRAPH_API_KEY": OWNER_KEY,
            "PROCUREGRAPH_HOME": home,
            **{name: str(value) for name, value in variables.items()},
        }
        shell = await asyncio.create_subprocess_exec(
            *("bash", "-e", "-c", "\n".join([NAME_THE_FAILURE, *blocks])),
            cwd=folder,
            env=environment,
            stdin=DEVNULL,
            stdout=PIPE,
            stderr=STDOUT,
            start_new_session=True,
        )
        try:
            output = (await shell.communicate())[0].decode()
        finally:
            with suppress(ProcessLookupError):
                os.killpg(shell.pid, signal.SIGKILL)
    assert shell.returncode == 0, output
    return output
